package dev.ratelimit.testservers;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * One connection through a {@link Link}. In each direction one thread stamps what arrives and another sends it when it
 * is due, so that delays overlap instead of adding up.
 */
final class RelayedConnection {

    private static final byte[] END = {};

    private final Socket client;
    private final Socket server;
    private final LongSupplier delayNanos;
    private final Consumer<RelayedConnection> onClose;
    private volatile boolean dropping;

    RelayedConnection(Socket client, Socket server, LongSupplier delayNanos, Consumer<RelayedConnection> onClose) {
        this.client = client;
        this.server = server;
        this.delayNanos = delayNanos;
        this.onClose = onClose;
    }

    void start() throws IOException {
        relay(client, server);
        relay(server, client);
    }

    void dropTraffic() {
        dropping = true;
    }

    void close() {
        closeQuietly(client);
        closeQuietly(server);
        onClose.accept(this);
    }

    private void relay(Socket from, Socket to) throws IOException {
        to.setTcpNoDelay(true);
        BlockingQueue<Chunk> inFlight = new LinkedBlockingQueue<>();
        inBackground(() -> receive(from, inFlight));
        inBackground(() -> send(inFlight, to));
    }

    private void receive(Socket from, BlockingQueue<Chunk> inFlight) throws IOException {
        byte[] buffer = new byte[64 * 1024];
        try {
            InputStream in = from.getInputStream();
            for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                inFlight.add(new Chunk(Arrays.copyOf(buffer, length), System.nanoTime() + delayNanos.getAsLong()));
            }
        } finally {
            inFlight.add(new Chunk(END, 0));
        }
    }

    private void send(BlockingQueue<Chunk> inFlight, Socket to) throws IOException, InterruptedException {
        try {
            for (Chunk chunk = inFlight.take(); chunk.bytes().length > 0; chunk = inFlight.take()) {
                while (chunk.due() - System.nanoTime() > 0) {
                    LockSupport.parkNanos(chunk.due() - System.nanoTime());
                }
                if (!dropping) {
                    to.getOutputStream().write(chunk.bytes());
                }
            }
        } finally {
            // A link that drops traffic also drops the news that the other end has gone.
            if (!dropping) {
                close();
            }
        }
    }

    static void inBackground(SocketWork work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (IOException | InterruptedException closed) {
                        // Closing its socket is how such a thread is stopped.
                    }
                },
                "link");
        thread.setDaemon(true);
        thread.start();
    }

    static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException alreadyBroken) {
            // It is unusable either way, which is all that was wanted.
        }
    }

    interface SocketWork {
        void run() throws IOException, InterruptedException;
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared or shared.
    private record Chunk(byte[] bytes, long due) {}
}
