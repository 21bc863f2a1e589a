package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.DeadlineTimer;
import dev.ratelimit.store.ThreadScheduler;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLSocket;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.util.IOUtils;

/** Opens connections to single servers, on Jedis's sockets, and owns the threads that talk to them. */
final class Connector implements AutoCloseable {

    /** An attempt that hangs must end in time for the next to recover within 5 s. */
    private static final long MIN_CONNECT_MILLIS = 2_000;

    private static final long MAX_CONNECT_MILLIS = 4_000;
    private static final int ROUND_TRIPS_TO_CONNECT = 4;

    private final RedisTarget target;
    private final Duration connectTimeout;
    private final Set<Thread> started = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(threads("io"));
    private final DeadlineTimer timer;

    Connector(RedisTarget target, Duration deadline) {
        this.target = target;
        this.connectTimeout = Duration.ofMillis(Math.max(
                MIN_CONNECT_MILLIS, Math.min(MAX_CONNECT_MILLIS, ROUND_TRIPS_TO_CONNECT * deadline.toMillis())));
        this.timer = new DeadlineTimer(Executors.newSingleThreadScheduledExecutor(threads("timer")), deadline);
    }

    /** Closing waits for these to end. */
    private ThreadFactory threads(String job) {
        return task -> {
            Thread thread = ThreadScheduler.threads("redis-" + job).newThread(task);
            started.add(thread);
            return thread;
        };
    }

    /** For work that blocks. It is interrupted at shutdown. */
    Executor executor() {
        return threads;
    }

    boolean isClosed() {
        return threads.isShutdown();
    }

    RedisTarget target() {
        return target;
    }

    DeadlineTimer timer() {
        return timer;
    }

    /** When a step of connecting that starts now is late. */
    long connectDeadline() {
        return timer.now() + connectTimeout.toNanos();
    }

    /** Blocks, and throws a {@link JedisException} with the cause. Every other attempt looks the name up afresh. */
    Connection open(NodeAddress node, RedisTarget.Credentials credentials, int database, int attempt) {
        NodeAddress reachable = target.resolver().apply(node);
        if (reachable.isBehindSocksProxy()) {
            throw new JedisConnectionException(NodeAddress.BEHIND_SOCKS_PROXY);
        }
        Connection connection = open(reachable, attempt % 2 == 1);
        try {
            if (!credentials.password().isEmpty()) {
                connection.call(authentication(credentials), timer, connectDeadline());
            }
            if (database != 0) {
                connection.call(Connection.command(Protocol.Command.SELECT, database), timer, connectDeadline());
            }
            return connection;
        } catch (RuntimeException refused) {
            connection.close();
            throw refused;
        }
    }

    static CommandArguments authentication(RedisTarget.Credentials credentials) {
        return credentials.username().isEmpty()
                ? Connection.command(Protocol.Command.AUTH, credentials.password())
                : Connection.command(Protocol.Command.AUTH, credentials.username(), credentials.password());
    }

    private Connection open(NodeAddress node, boolean afresh) {
        int timeout = (int) connectTimeout.toMillis();
        NodeAddress spelled = afresh ? node.respelled() : node;
        try {
            return open(spelled, new SocketSettings(timeout, target.tls(), null), node.host());
        } catch (JedisConnectionException failure) {
            NodeAddress seed = target.resolver().apply(target.seeds().get(0));
            if (!(failure.getCause() instanceof SSLHandshakeException) || !seed.isName() || seed.equals(node)) {
                throw failure;
            }
            // Some services announce addresses, while every node's certificate names only the service.
            return open(spelled, new SocketSettings(timeout, target.tls(), seed.host()), seed.host());
        }
    }

    private Connection open(NodeAddress node, SocketSettings settings, String certifiedName) {
        Socket socket =
                new DefaultJedisSocketFactory(new HostAndPort(node.host(), node.port()), settings).createSocket();
        sockets.removeIf(Socket::isClosed);
        sockets.add(socket);
        try {
            if (isClosed()) {
                throw new IOException("The application is stopping");
            }
            if (socket instanceof SSLSocket secured) {
                secured.startHandshake();
                // Given to Jedis, the verifier would hide why a handshake has failed.
                HostnameVerifier verifier = requireNonNull(target.tls()).verifier();
                if (verifier != null && !verifier.verify(certifiedName, secured.getSession())) {
                    throw new IOException("The application's hostname verification refuses " + certifiedName);
                }
            }
            return new Connection(socket);
        } catch (IOException failure) {
            IOUtils.closeQuietly(socket);
            throw new JedisConnectionException(failure);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
        sockets.forEach(IOUtils::closeQuietly);
        timer.stop();
        // An executor says that it has ended just before its thread does, which Tomcat then reports as a leak.
        try {
            for (Thread thread : started.toArray(new Thread[0])) {
                thread.join(connectTimeout.toMillis());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
