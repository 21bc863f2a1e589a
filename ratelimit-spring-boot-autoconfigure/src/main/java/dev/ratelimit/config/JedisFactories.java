package dev.ratelimit.config;

import dev.ratelimit.store.redis.RedisTarget;
import dev.ratelimit.store.redis.RedisTarget.Credentials;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisCredentials;

/** Reads a Jedis connection factory. It is loaded only in an application that has Jedis, whose types these are. */
final class JedisFactories {

    private JedisFactories() {}

    static @Nullable RedisTarget targetOf(JedisConnectionFactory factory) {
        RedisTarget plain = Stream.<@Nullable RedisConfiguration>of(
                        factory.getClusterConfiguration(),
                        factory.getSentinelConfiguration(),
                        factory.getStandaloneConfiguration())
                .filter(Objects::nonNull)
                .findFirst()
                .map(ConnectionFactories::targetOf)
                .orElse(null);
        if (plain == null) {
            return null;
        }
        JedisClientConfiguration client = factory.getClientConfiguration();
        return new RedisTarget(
                plain.seeds(),
                plain.sentinels(),
                plain.database(),
                credentials(client, plain.credentials()),
                client.isUseSsl() ? tls(client) : null,
                plain.resolver());
    }

    /** A provider of credentials can be set only by a customizer. */
    private static Supplier<Credentials> credentials(JedisClientConfiguration client, Supplier<Credentials> written) {
        DefaultJedisClientConfig.Builder customized = DefaultJedisClientConfig.builder();
        client.getCustomizer().ifPresent(customizer -> customizer.customize(customized));
        Supplier<RedisCredentials> provider = customized.build().getCredentialsProvider();
        return () -> {
            RedisCredentials current = provider.get();
            return current == null || current.getPassword() == null
                    ? written.get()
                    : Credentials.of(current.getUser(), current.getPassword());
        };
    }

    private static RedisTarget.Tls tls(JedisClientConfiguration client) {
        return new RedisTarget.Tls(
                () -> client.getSslSocketFactory().orElseGet(RedisTarget.Tls.DEFAULT.sockets()),
                parameters -> client.getSslParameters().ifPresent(own -> {
                    Optional.ofNullable(own.getCipherSuites()).ifPresent(parameters::setCipherSuites);
                    Optional.ofNullable(own.getProtocols()).ifPresent(parameters::setProtocols);
                }),
                true);
    }
}
