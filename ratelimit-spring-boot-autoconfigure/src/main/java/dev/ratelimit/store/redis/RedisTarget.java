package dev.ratelimit.store.redis;

import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.util.List;
import java.util.stream.Collectors;

/** Where Redis is: one server, a Sentinel set, or some nodes of a cluster. */
public record RedisTarget(List<RedisURI> seeds, SslOptions ssl) {

    /** Without credentials. */
    @Override
    public String toString() {
        return seeds.stream().map(RedisTarget::address).collect(Collectors.joining(","));
    }

    static String address(RedisURI uri) {
        if (!uri.getSentinels().isEmpty()) {
            return uri.getSentinelMasterId() + " through Sentinel at "
                    + uri.getSentinels().stream().map(RedisTarget::address).collect(Collectors.joining(","));
        }
        return uri.getSocket() != null ? uri.getSocket() : uri.getHost() + ":" + uri.getPort();
    }
}
