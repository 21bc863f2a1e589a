package dev.ratelimit.config;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.redis.RedisTarget;
import dev.ratelimit.store.redis.RedisTarget.Credentials;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Reads the configuration behind Redisson's connection factory. Its public getters are called by name, because Redisson
 * 4 has moved several from the servers' settings to the top.
 */
record RedissonFactories(Object config, Object servers) {

    static final String FACTORY = "org.redisson.spring.data.connection.RedissonConnectionFactory";

    private static final List<String> CERTIFICATES =
            List.of("getSslTruststore", "getSslKeystore", "getSslTrustManagerFactory", "getSslKeyManagerFactory");
    private static final List<String> HOOKS = List.of("getCredentialsResolver", "getNatMapper");

    /** Null unless it is one server, Sentinel or Cluster, with nothing that only Redisson could follow. */
    static @Nullable RedisTarget targetOf(RedisConnectionFactory factory) {
        Object config;
        // It only wraps the client, and sends nothing.
        try (RedisConnection connection = factory.getConnection()) {
            config = requireNonNull(call(connection.getNativeConnection(), "getConfig"));
        }
        String mode = Stream.of("Single", "Sentinel", "Cluster")
                .filter(each -> Boolean.TRUE.equals(call(config, "is" + each + "Config")))
                .findFirst()
                .orElse(null);
        if (mode == null) {
            return null;
        }
        Object servers = call(config, mode.equals("Single") ? "useSingleServer" : "use" + mode + "Servers");
        try {
            return new RedissonFactories(config, requireNonNull(servers)).target();
        } catch (IllegalArgumentException notARedisUrl) {
            return null;
        }
    }

    private @Nullable RedisTarget target() {
        List<RedisTarget> addresses = Stream.of("getAddress", "getSentinelAddresses", "getNodeAddresses")
                .flatMap(this::settings)
                .flatMap(value -> value instanceof List<?> several ? several.stream() : Stream.of(value))
                .map(url -> RedisUrls.parse(url.toString()))
                .toList();
        boolean customized =
                CERTIFICATES.stream().flatMap(this::settings).findAny().isPresent()
                        || HOOKS.stream()
                                .flatMap(this::settings)
                                .anyMatch(hook ->
                                        !hook.getClass().getName().matches("org\\.redisson\\..*\\.Default\\w+"));
        if (addresses.isEmpty() || customized) {
            return null;
        }
        RedisTarget first = addresses.get(0);
        Credentials login = new Credentials(text("getUsername"), text("getPassword"));
        Credentials sentinelLogin = new Credentials(text("getSentinelUsername"), text("getSentinelPassword"));
        String primary = text("getMasterName");
        return new RedisTarget(
                addresses.stream().flatMap(each -> each.seeds().stream()).toList(),
                primary.isEmpty() ? null : new RedisTarget.Sentinels(primary, () -> sentinelLogin),
                call(servers, "getDatabase") instanceof Integer database ? database : 0,
                login.password().isEmpty() ? first.credentials() : () -> login,
                first.tls(),
                first.resolver());
    }

    private String text(String getter) {
        return settings(getter).map(Object::toString).findFirst().orElse("");
    }

    private Stream<Object> settings(String getter) {
        return Stream.of(config, servers).flatMap(owner -> Stream.ofNullable(call(owner, getter)));
    }

    private static @Nullable Object call(Object owner, String name) {
        var method = ClassUtils.getMethodIfAvailable(owner.getClass(), name, new Class<?>[0]);
        return method == null ? null : ReflectionUtils.invokeMethod(method, owner);
    }
}
