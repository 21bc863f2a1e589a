package dev.ratelimit.benchmarks.overload;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;

/**
 * Poisson arrivals that never wait for an answer, each on a connection of its own. A request is timed from when it was
 * due, and given up at the deadline.
 */
final class OpenLoad {

    static final Duration DEADLINE = Duration.ofSeconds(1);

    record Sender(int caller, String priority) {}

    /** The status is 0 if there was no answer in time. */
    static final class Request {
        final Sender sender;
        final long due;
        int status;
        long nanos;

        Request(Sender sender, long due) {
            this.sender = sender;
            this.due = due;
        }
    }

    private final InetSocketAddress server;
    private final String path;
    private final ByteBuffer reply = ByteBuffer.allocate(4_096);

    OpenLoad(int port, String path) {
        this.server = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
        this.path = path;
    }

    List<Request> run(double perSecond, Duration length, Function<SplittableRandom, Sender> senders) {
        SplittableRandom random = new SplittableRandom(1);
        List<Request> requests = new ArrayList<>();
        List<SocketChannel> channels = new ArrayList<>();
        long due = System.nanoTime();
        long end = due + length.toNanos();
        try (Selector selector = Selector.open()) {
            for (int expired = 0; due < end || !selector.keys().isEmpty(); selector.select(this::advance, 1)) {
                for (;
                        due < Math.min(end, System.nanoTime());
                        due += (long) (1e9 * random.nextExponential() / perSecond)) {
                    requests.add(new Request(senders.apply(random), due));
                    channels.add(connect(selector, requests.get(requests.size() - 1)));
                }
                for (;
                        expired < requests.size() && System.nanoTime() - requests.get(expired).due > DEADLINE.toNanos();
                        expired++) {
                    channels.get(expired).close();
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return requests;
    }

    private SocketChannel connect(Selector selector, Request request) throws IOException {
        SocketChannel channel = SocketChannel.open();
        channel.configureBlocking(false).register(selector, SelectionKey.OP_CONNECT, request);
        // Or closed connections would use up the ports.
        channel.setOption(StandardSocketOptions.SO_LINGER, 0);
        if (channel.connect(server)) {
            send(channel.keyFor(selector));
        }
        return channel;
    }

    private void send(SelectionKey key) throws IOException {
        Sender sender = ((Request) key.attachment()).sender;
        ((SocketChannel) key.channel())
                .write(US_ASCII.encode("GET " + path + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nX-Caller: "
                        + sender.caller + "\r\nX-Priority: " + sender.priority + "\r\n\r\n"));
        key.interestOps(SelectionKey.OP_READ);
    }

    private void advance(SelectionKey key) {
        SocketChannel channel = (SocketChannel) key.channel();
        Request request = (Request) key.attachment();
        try {
            if (key.isConnectable() && channel.finishConnect()) {
                send(key);
                return;
            }
            try (channel) {
                if (channel.read(reply.clear()) >= "HTTP/1.1 200".length()) {
                    request.status = Integer.parseInt(new String(reply.array(), "HTTP/1.1 ".length(), 3, US_ASCII));
                    request.nanos = System.nanoTime() - request.due;
                }
            }
        } catch (IOException refusedOrReset) {
            key.cancel();
        }
    }
}
