package dev.ratelimit.config;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings under {@code ratelimit}.
 *
 * @param enabled Whether to limit anything. When false, the RateLimiter bean still injects, and allows.
 * @param policies Policies by name. The Javadoc of PolicyProperties describes what each one takes.
 * @param store Store to use, whatever Redis settings there are. By default Redis if there is one, else memory. Memory also overrides a policy's own store.
 * @param redis The limiter's Redis.
 * @param jdbc The limiter's use of the application's database.
 * @param trustedProxies Addresses or CIDR ranges whose forwarding header counts. By default none, or the private ranges
 *     where Spring Boot's forwarding strategy is framework.
 * @param forwardedHeader The one header in which trusted proxies name the client, such as Forwarded, CF-Connecting-IP
 *     or X-Real-IP.
 * @param ipv6Prefix Length of the network prefix by which IPv6 clients are counted.
 * @param apiKeyHeader Header that apiKey reads.
 * @param keySecret Secret that keys' digests are made with, the same on every instance. Changing it starts all usage
 *     afresh.
 * @param headers Headers that describe the limits. Retry-After is always sent.
 * @param maxWaiters Most threads that max-wait holds at once. By default half of server.tomcat.threads.max, or 10000
 *     with virtual threads.
 * @param region This instance's region.
 * @param admin Changes at run time.
 * @param gateway Checks by a proxy.
 */
@ConfigurationProperties(RateLimitProperties.PREFIX)
public record RateLimitProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue Map<String, PolicyProperties> policies,
        @Nullable StoreType store,
        @DefaultValue Redis redis,
        @DefaultValue Jdbc jdbc,
        @DefaultValue List<String> trustedProxies,

        @DefaultValue(RateLimitProperties.DEFAULT_FORWARDED_HEADER)
        String forwardedHeader,

        @DefaultValue("64") int ipv6Prefix,
        @DefaultValue("X-API-Key") String apiKeyHeader,
        @Nullable String keySecret,
        @DefaultValue("x-ratelimit") Set<HeaderStyle> headers,
        @Nullable Integer maxWaiters,
        @Nullable String region,
        @DefaultValue Admin admin,
        @DefaultValue Gateway gateway) {

    boolean hasSameSettingsAs(RateLimitProperties other) {
        return withoutPolicies().equals(other.withoutPolicies());
    }

    private RateLimitProperties withoutPolicies() {
        return new RateLimitProperties(
                enabled,
                Map.of(),
                store,
                redis,
                jdbc,
                trustedProxies,
                forwardedHeader,
                ipv6Prefix,
                apiKeyHeader,
                keySecret,
                headers,
                maxWaiters,
                region,
                admin,
                gateway);
    }

    public static final String DEFAULT_FORWARDED_HEADER = "X-Forwarded-For";

    static final String PREFIX = "ratelimit";

    /** Leaves the secret out. */
    @Override
    public String toString() {
        return "RateLimitProperties[policies=" + policies + ", redis=" + redis + "]";
    }

    /**
     * Changes at run time.
     *
     * @param enabled Whether to allow changes through Actuator.
     */
    public record Admin(@DefaultValue("false") boolean enabled) {}

    /**
     * Checks by a proxy.
     *
     * @param enabled Whether to answer a proxy's checks at /ratelimit/check, /ratelimit/envoy and /ratelimit/nginx.
     * @param userHeader Header in which that proxy names the authenticated user.
     */
    public record Gateway(
            @DefaultValue("false") boolean enabled,
            @Nullable String userHeader) {}

    /** Where usage is kept. */
    public enum StoreType {
        /** In Redis, shared by all instances. */
        REDIS,
        /** In the application's database, shared by all instances. */
        JDBC,
        /** In each instance's own memory. */
        MEMORY
    }

    /** When missing tables are created. */
    public enum SchemaInitialization {
        /** Only in a database that lives in memory. */
        EMBEDDED,
        ALWAYS,
        NEVER
    }

    /**
     * The limiter's use of the application's database.
     *
     * @param initializeSchema When to create missing tables.
     * @param timeout Longest that a decision waits for the database.
     * @param historyMonths How many months a period stays in ratelimit_usage after it has ended.
     */
    public record Jdbc(
            @DefaultValue("embedded") SchemaInitialization initializeSchema,
            @DefaultValue("500ms") Duration timeout,
            @DefaultValue("25") int historyMonths) {}

    /**
     * The limiter's Redis.
     *
     * @param url URL of a Redis for the limiter: redis://, rediss:// or redis-sentinel://. A cluster's node stands for
     *     the cluster. By default the application's own Redis is used.
     * @param timeout Longest that a decision waits for Redis.
     * @param pollInterval How often an instance looks for overrides and bans. Lengthen it for a Redis that is billed by
     *     the command.
     * @param keyPrefix Start of every key's name. By default spring.application.name, else the main class's name.
     * @param sslBundle SSL bundle to use with a rediss:// URL.
     */
    public record Redis(
            @Nullable String url,
            @DefaultValue("250ms") Duration timeout,
            @DefaultValue("500ms") Duration pollInterval,
            @Nullable String keyPrefix,
            @Nullable String sslBundle) {

        /** The URL may hold a password. */
        @Override
        public String toString() {
            return "Redis[timeout=" + timeout + ", keyPrefix=" + keyPrefix + "]";
        }
    }
}
