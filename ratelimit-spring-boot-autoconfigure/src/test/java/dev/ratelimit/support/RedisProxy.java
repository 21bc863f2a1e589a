package dev.ratelimit.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.ratelimit.testservers.FreePort;
import dev.ratelimit.testservers.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import javax.net.ServerSocketFactory;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.RedisInputStream;

/** A loopback port that stands before local servers, as a hosted service's front end does. */
public final class RedisProxy implements AutoCloseable {

    /** A word has one character for each byte. A reply is text, a number, null, an error, or a list of replies. */
    public interface Behaviour {
        Object answer(List<String> command, Servers servers) throws IOException;
    }

    private final ServerSocket listener;
    private final Behaviour behaviour;
    private final Set<Socket> clients = ConcurrentHashMap.newKeySet();

    public RedisProxy(Behaviour behaviour) {
        this(ServerSocketFactory.getDefault(), behaviour);
    }

    public RedisProxy(ServerSocketFactory sockets, Behaviour behaviour) {
        this.behaviour = behaviour;
        try {
            listener = sockets.createServerSocket(FreePort.reserve(), 128, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        inBackground(this::accept);
    }

    public static Object error(String message) {
        return new JedisDataException(message);
    }

    public int port() {
        return listener.getLocalPort();
    }

    public String url() {
        return "redis://127.0.0.1:" + port();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket client : clients) {
            client.close();
        }
    }

    private void accept() throws IOException {
        while (!listener.isClosed()) {
            Socket client = listener.accept();
            clients.add(client);
            inBackground(() -> serve(client));
        }
    }

    private void serve(Socket client) throws IOException {
        try (client;
                Servers servers = new Servers()) {
            client.setTcpNoDelay(true);
            RedisInputStream in = new RedisInputStream(client.getInputStream());
            while (read(in) instanceof List<?> words) {
                List<String> command = new ArrayList<>();
                words.forEach(word -> command.add((String) word));
                write(client, behaviour.answer(command, servers));
            }
        }
    }

    /** One client's own connections to the servers behind. */
    public static final class Servers implements AutoCloseable {

        private final Map<RedisServer, Socket> sockets = new HashMap<>();

        public Object send(RedisServer server, List<String> command) throws IOException {
            if (!sockets.containsKey(server)) {
                sockets.put(server, new Socket(InetAddress.getLoopbackAddress(), server.port()));
            }
            write(sockets.get(server), command);
            return read(new RedisInputStream(sockets.get(server).getInputStream()));
        }

        @Override
        public void close() throws IOException {
            for (Socket socket : sockets.values()) {
                socket.close();
            }
        }
    }

    private static Object read(RedisInputStream in) {
        try {
            return decode(Protocol.read(in));
        } catch (JedisDataException errorReply) {
            return errorReply;
        }
    }

    private static Object decode(Object reply) {
        if (reply instanceof List<?> items) {
            return items.stream().map(RedisProxy::decode).toList();
        }
        return reply instanceof byte[] bytes ? new String(bytes, ISO_8859_1) : reply;
    }

    private static void write(Socket socket, Object value) throws IOException {
        socket.getOutputStream().write(encode(value).getBytes(ISO_8859_1));
    }

    private static String encode(Object value) {
        if (value instanceof List<?> items) {
            return items.stream()
                    .map(RedisProxy::encode)
                    .collect(Collectors.joining("", "*" + items.size() + "\r\n", ""));
        }
        if (value instanceof String text) {
            return "$" + text.length() + "\r\n" + text + "\r\n";
        }
        if (value instanceof JedisDataException error) {
            return "-" + error.getMessage() + "\r\n";
        }
        return value == null ? "$-1\r\n" : ":" + value + "\r\n";
    }

    private interface SocketWork {
        void run() throws IOException;
    }

    private static void inBackground(SocketWork work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (IOException | JedisConnectionException closed) {
                        // Closing its socket is how such a thread is stopped.
                    }
                },
                "proxy");
        thread.setDaemon(true);
        thread.start();
    }
}
