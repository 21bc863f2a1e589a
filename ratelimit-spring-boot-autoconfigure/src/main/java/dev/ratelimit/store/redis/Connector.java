package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Opens connections, on clients and threads that the application's own Redis use knows nothing of. It blocks. */
final class Connector implements AutoCloseable {

    private static final Duration SHORTEST_TIMEOUT = Duration.ofSeconds(1);

    private final List<RedisURI> seeds;
    private final ClientOptions options;
    private final DefaultEventLoopGroupProvider loops =
            new DefaultEventLoopGroupProvider(1, pool -> new DefaultThreadFactory("ratelimit-redis", true));
    private final AtomicReference<ScheduledExecutorService> loop = new AtomicReference<>();
    private final ClientResources resources;
    private final RedisClient client;
    private @Nullable RedisClusterClient clusterClient;

    Connector(RedisTarget target, Duration deadline) {
        Duration timeout = Collections.max(List.of(SHORTEST_TIMEOUT, deadline.multipliedBy(2)));
        seeds = target.seeds();
        for (RedisURI seed : seeds) {
            seed.setTimeout(timeout);
            seed.getSentinels().forEach(sentinel -> sentinel.setTimeout(timeout));
        }
        options = ClientOptions.builder()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                // The pipeline keeps the deadline, without a timer for each command.
                .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
                .socketOptions(SocketOptions.builder().connectTimeout(timeout).build())
                .sslOptions(target.ssl())
                .build();
        resources = ClientResources.builder()
                .eventLoopGroupProvider(loops)
                .nettyCustomizer(new NettyCustomizer() {
                    @Override
                    public void afterChannelInitialized(Channel channel) {
                        loop.set(channel.eventLoop());
                    }
                })
                .build();
        client = RedisClient.create(resources);
        client.setOptions(options);
    }

    /** Several seeds can only be a cluster; one may turn out to be. */
    boolean knownCluster() {
        return seeds.size() > 1;
    }

    /** Asks Sentinel for the primary anew each time. */
    Connection toServer() {
        var channel = client.connect(ByteArrayCodec.INSTANCE, seeds.get(0));
        return new Connection(channel, channel.async(), requireNonNull(loop.get()), false);
    }

    /** It connects to a node when a key first leads there, and follows redirections. */
    Connection toCluster() {
        var channel = cluster().connect(ByteArrayCodec.INSTANCE);
        return new Connection(channel, channel.async(), requireNonNull(loop.get()), true);
    }

    Partitions partitions(boolean refresh) {
        if (refresh) {
            cluster().refreshPartitions();
        }
        return cluster().getPartitions();
    }

    @SuppressWarnings("deprecation") // Lettuce 6 has the triggers off unless asked.
    private synchronized RedisClusterClient cluster() {
        if (clusterClient == null) {
            clusterClient = RedisClusterClient.create(resources, seeds);
            clusterClient.setOptions(ClusterClientOptions.builder(options)
                    .validateClusterNodeMembership(false)
                    .topologyRefreshOptions(ClusterTopologyRefreshOptions.builder()
                            .enablePeriodicRefresh(Duration.ofSeconds(30))
                            .enableAllAdaptiveRefreshTriggers()
                            .adaptiveRefreshTriggersTimeout(Duration.ofSeconds(1))
                            .build())
                    .build());
        }
        return clusterClient;
    }

    @Override
    public synchronized void close() {
        if (clusterClient != null) {
            clusterClient.shutdown(Duration.ZERO, SHORTEST_TIMEOUT);
        }
        client.shutdown(Duration.ZERO, SHORTEST_TIMEOUT);
        var unusedResources = resources.shutdown(0, 1, TimeUnit.SECONDS);
        var unusedLoops = loops.shutdown(0, 1, TimeUnit.SECONDS);
    }
}
