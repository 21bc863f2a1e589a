package dev.ratelimit.config;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.redis.RedisTarget;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.StringUtils;

/** Reads where an application's own connection factory leads, without using it or changing it. */
final class ConnectionFactories {

    private ConnectionFactories() {}

    /** Null for a kind of factory, or of deployment, that it does not know. */
    static @Nullable RedisTarget targetOf(RedisConnectionFactory factory) {
        if (factory instanceof LettuceConnectionFactory lettuce) {
            return ofLettuce(lettuce);
        }
        if (factory instanceof JedisConnectionFactory jedis) {
            RedisConfiguration where = firstOf(
                    jedis.getClusterConfiguration(),
                    jedis.getSentinelConfiguration(),
                    jedis.getStandaloneConfiguration());
            return target(where, uri -> uri.withSsl(jedis.isUseSsl()), SslOptions.create());
        }
        return null;
    }

    private static @Nullable RedisTarget ofLettuce(LettuceConnectionFactory factory) {
        LettuceClientConfiguration client = factory.getClientConfiguration();
        // No getter tells a static primary and replicas from the default of localhost.
        RedisConfiguration given =
                (RedisConfiguration) new DirectFieldAccessor(factory).getPropertyValue("configuration");
        RedisConfiguration where = firstOf(given, factory.getStandaloneConfiguration());
        RedisTarget target = target(
                where,
                uri -> {
                    uri.withSsl(client.isUseSsl())
                            .withVerifyPeer(client.getVerifyMode())
                            .withStartTls(client.isStartTls());
                    client.getRedisCredentialsProviderFactory()
                            .map(credentials -> credentials.createCredentialsProvider(where))
                            .ifPresent(uri::withAuthentication);
                },
                client.getClientOptions().map(ClientOptions::getSslOptions).orElseGet(SslOptions::create));
        return target == null
                ? null
                : client.getClientResources()
                        .map(own -> new RedisTarget(target.seeds(), target.ssl(), own.socketAddressResolver()))
                        .orElse(target);
    }

    /** Whether it has certificates of its own that cannot be read back from it. */
    static boolean hidesCertificates(RedisConnectionFactory factory) {
        return !(factory instanceof LettuceConnectionFactory)
                && factory instanceof JedisConnectionFactory jedis
                && jedis.isUseSsl()
                && jedis.getClientConfiguration().getSslSocketFactory().isPresent();
    }

    private static RedisConfiguration firstOf(@Nullable RedisConfiguration... candidates) {
        return Arrays.stream(candidates).filter(Objects::nonNull).findFirst().orElseThrow();
    }

    private static @Nullable RedisTarget target(
            RedisConfiguration where, Consumer<RedisURI.Builder> options, SslOptions ssl) {
        List<RedisURI> seeds = new ArrayList<>();
        for (RedisURI.Builder uri : addresses(where)) {
            if (where instanceof RedisConfiguration.WithDatabaseIndex database) {
                uri.withDatabase(database.getDatabase());
            }
            if (where instanceof RedisConfiguration.WithAuthentication login) {
                authenticated(uri, login.getUsername(), chars(login.getPassword()));
            }
            options.accept(uri);
            seeds.add(uri.build());
        }
        return seeds.isEmpty() ? null : new RedisTarget(seeds, ssl);
    }

    private static List<RedisURI.Builder> addresses(RedisConfiguration where) {
        if (where instanceof RedisConfiguration.ClusterConfiguration cluster) {
            return cluster.getClusterNodes().stream()
                    .map(ConnectionFactories::address)
                    .toList();
        }
        if (where instanceof RedisConfiguration.SentinelConfiguration sentinels) {
            RedisURI.Builder uri = RedisURI.builder()
                    .withSentinelMasterId(
                            requireNonNull(requireNonNull(sentinels.getMaster()).getName()));
            for (RedisNode node : sentinels.getSentinels()) {
                uri.withSentinel(authenticated(
                                address(node), sentinels.getSentinelUsername(), chars(sentinels.getSentinelPassword()))
                        .build());
            }
            return List.of(uri);
        }
        if (where instanceof RedisConfiguration.WithDomainSocket socket) {
            return List.of(RedisURI.Builder.socket(socket.getSocket()));
        }
        return where instanceof RedisConfiguration.WithHostAndPort server
                ? List.of(RedisURI.Builder.redis(server.getHostName(), server.getPort()))
                : List.of();
    }

    private static RedisURI.Builder address(RedisNode node) {
        return RedisURI.Builder.redis(requireNonNull(node.getHost()), requireNonNull(node.getPort()));
    }

    private static char[] chars(RedisPassword password) {
        return password.isPresent() ? password.get() : new char[0];
    }

    static RedisURI.Builder authenticated(RedisURI.Builder uri, @Nullable String username, char[] password) {
        if (password.length == 0) {
            return uri;
        }
        return StringUtils.hasText(username) ? uri.withAuthentication(username, password) : uri.withPassword(password);
    }
}
