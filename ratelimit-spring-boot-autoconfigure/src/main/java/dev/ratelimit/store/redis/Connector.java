package dev.ratelimit.store.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.resource.Transports;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/**
 * Opens connections to single servers, on a client and threads that the application's own Redis use knows nothing of.
 *
 * <p>Lettuce's own Sentinel and Cluster support is not used: it connects on a request's behalf, needs the reconnection
 * that replays commands, and logs every failed attempt.
 */
final class Connector implements AutoCloseable {

    /** An attempt that hangs must end in time for the next to recover within 5 s. */
    private static final long MIN_CONNECT_MILLIS = 2_000;

    private static final long MAX_CONNECT_MILLIS = 4_000;
    private static final int ROUND_TRIPS_TO_CONNECT = 4;

    private final Duration connectTimeout;
    private final Set<Thread> started = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    private final DefaultEventLoopGroupProvider loops = new DefaultEventLoopGroupProvider(1, pool -> threads("io"));
    private final EventLoopGroup loop = loops.allocate(Transports.eventLoopGroupClass());
    private final ClientResources resources;
    private final RedisClient client;
    private final DeadlineTimer timer;

    Connector(RedisTarget target, Duration deadline) {
        connectTimeout = Duration.ofMillis(Math.max(
                MIN_CONNECT_MILLIS, Math.min(MAX_CONNECT_MILLIS, ROUND_TRIPS_TO_CONNECT * deadline.toMillis())));
        resources = ClientResources.builder()
                .eventLoopGroupProvider(loops)
                .threadFactoryProvider(pool -> threads("client"))
                .socketAddressResolver(target.resolver())
                .nettyCustomizer(new QuietReset())
                .build();
        client = RedisClient.create(resources);
        client.setOptions(ClientOptions.builder()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .protocolVersion(ProtocolVersion.RESP2)
                .pingBeforeActivateConnection(false)
                // DeadlineTimer keeps the deadline, without a timer for each command.
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(
                        SocketOptions.builder().connectTimeout(connectTimeout).build())
                .sslOptions(target.ssl())
                .build());
        timer = new DeadlineTimer(loop.next(), deadline);
    }

    /** Closing waits for these to end. */
    ThreadFactory threads(String job) {
        ThreadFactory daemons = new DefaultThreadFactory("ratelimit-redis-" + job, true);
        return task -> {
            Thread thread = daemons.newThread(task);
            started.add(thread);
            return thread;
        };
    }

    DeadlineTimer timer() {
        return timer;
    }

    /** How long connecting may take. */
    Duration connectTimeout() {
        return connectTimeout;
    }

    /**
     * From the connection's own thread, or a quick refusal can come before Lettuce listens for it, and lose its cause.
     */
    CompletableFuture<Connection> open(RedisURI server) {
        return CompletableFuture.completedFuture(server)
                .thenComposeAsync(
                        uri -> client.connectAsync(
                                ByteArrayCodec.INSTANCE,
                                RedisURI.builder(uri)
                                        .withTimeout(connectTimeout)
                                        .build()),
                        timer.loop())
                .thenApply(Connection::new);
    }

    @Override
    public void close() {
        timer.stop();
        client.shutdown(Duration.ZERO, connectTimeout);
        var unusedResources = resources.shutdown(0, 1, TimeUnit.SECONDS);
        var unusedLoop = loop.shutdownGracefully(0, 1, TimeUnit.SECONDS);
        // An executor says that it has ended just before its thread does, which Tomcat then reports as a leak.
        try {
            for (Thread thread : started.toArray(new Thread[0])) {
                thread.join(connectTimeout.toMillis());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Closes a socket that fails, before Lettuce can log a stack trace for it. The store reports the outage. */
    private static final class QuietReset implements NettyCustomizer {
        @Override
        public void afterChannelInitialized(Channel channel) {
            channel.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
                @Override
                public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                    var unused = context.close();
                }
            });
        }
    }
}
