package dev.ratelimit.store.redis;

import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.resource.DnsResolvers;
import io.lettuce.core.resource.SocketAddressResolver;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Where Redis is: one server, a Sentinel set, or some nodes of a cluster.
 *
 * @param resolver maps the addresses that servers announce to those that reach them
 */
public record RedisTarget(List<RedisURI> seeds, SslOptions ssl, SocketAddressResolver resolver) {

    public RedisTarget(List<RedisURI> seeds, SslOptions ssl) {
        this(seeds, ssl, SocketAddressResolver.create(DnsResolvers.UNRESOLVED));
    }

    public RedisTarget with(SslOptions other) {
        return new RedisTarget(seeds, other, resolver);
    }

    /** Without credentials. */
    @Override
    public String toString() {
        return seeds.stream().map(RedisTarget::address).collect(Collectors.joining(","));
    }

    /** Another server of the same deployment, with the same credentials, database and TLS. */
    RedisURI at(NodeAddress node) {
        RedisURI seed = seeds.get(0);
        return RedisURI.Builder.redis(node.host(), node.port())
                .withSsl(seed)
                .withAuthentication(seed)
                .withDatabase(seed.getDatabase())
                .build();
    }

    static String address(RedisURI uri) {
        if (!uri.getSentinels().isEmpty()) {
            return uri.getSentinelMasterId() + " through Sentinel at "
                    + uri.getSentinels().stream().map(RedisTarget::address).collect(Collectors.joining(","));
        }
        return uri.getSocket() != null ? uri.getSocket() : uri.getHost() + ":" + uri.getPort();
    }
}
