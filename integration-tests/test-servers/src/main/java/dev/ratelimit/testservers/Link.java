package dev.ratelimit.testservers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** A TCP relay to a loopback port that can behave like a slow or broken network. */
public final class Link implements AutoCloseable {

    private final int targetPort;
    private final ServerSocket listener;
    private final Set<RelayedConnection> connections = ConcurrentHashMap.newKeySet();
    private final CompletableFuture<Void> stoppedAccepting = new CompletableFuture<>();
    private volatile long oneWayNanos;

    private Link(int targetPort) throws IOException {
        this.targetPort = targetPort;
        this.listener = new ServerSocket(FreePort.reserve(), 128, InetAddress.getLoopbackAddress());
    }

    public static Link to(int targetPort) {
        try {
            Link link = new Link(targetPort);
            RelayedConnection.inBackground(() -> {
                try {
                    link.accept();
                } finally {
                    link.stoppedAccepting.complete(null);
                }
            });
            return link;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** The address, for a link to a Redis. */
    public String url() {
        return "redis://" + FreePort.HOST + ":" + port();
    }

    /** Adds this much to every round trip, half each way. Like distance, it does not limit what is in flight. */
    public Link delay(Duration roundTrip) {
        oneWayNanos = roundTrip.toNanos() / 2;
        return this;
    }

    /** The present connections stay open but carry nothing more, as when a firewall forgets them. New ones work. */
    public void dropTraffic() {
        connections.forEach(RelayedConnection::dropTraffic);
    }

    /** Closes the present connections. New ones work. */
    public void cut() {
        connections.forEach(RelayedConnection::close);
    }

    @Override
    public void close() {
        RelayedConnection.closeQuietly(listener);
        // A thread that is blocked in accept keeps the port open until it wakes, and may take one more connection.
        stoppedAccepting.join();
        cut();
    }

    private void accept() throws IOException {
        while (!listener.isClosed()) {
            Socket client = listener.accept();
            try {
                Socket server = new Socket(listener.getInetAddress(), targetPort);
                var connection = new RelayedConnection(client, server, () -> oneWayNanos, connections::remove);
                connections.add(connection);
                connection.start();
            } catch (IOException targetIsDown) {
                client.close();
            }
        }
    }
}
