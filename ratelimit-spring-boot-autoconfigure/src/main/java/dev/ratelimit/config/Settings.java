package dev.ratelimit.config;

import dev.ratelimit.config.RateLimitProperties.StoreType;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.key.KeySecret;
import dev.ratelimit.key.Networks;
import dev.ratelimit.policy.Names;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.support.GenericConversionService;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** The bound properties, and the defaults that follow from the application's other settings. */
public final class Settings {

    static final String JDBC_CLASS = "org.springframework.jdbc.core.JdbcTemplate";

    private static final Pattern HEADER_NAME = Pattern.compile("[A-Za-z0-9_.-]+");
    private static final Pattern CHAINED_HEADER = Pattern.compile("(?i)X-Forwarded-For|Forwarded");

    private static final int SHORTEST_SECRET = 16;

    /** Boot 4.2 renamed the forwarding strategy, and its value {@code native}. Earlier lines read only the old name. */
    private static final boolean RENAMED_STRATEGY = ClassUtils.isPresent(
            "org.springframework.boot.web.server.autoconfigure.ForwardedHeaderStrategy",
            Settings.class.getClassLoader());

    private static final String OLD_STRATEGY = "server.forward-headers-strategy";
    private static final String FORWARDED = "server.request.header.forwarded.";

    private final Environment environment;
    private final Problems problems = new Problems();
    private final RateLimitProperties properties;
    private final Networks declaredProxies;

    Settings(Environment environment) {
        this.environment = environment;
        StrictBinding binding = new StrictBinding(problems, UnaryOperator.identity());
        properties = binding.bind(binder(environment), RateLimitProperties.PREFIX, RateLimitProperties.class);
        binding.reportUnknown(ConfigurationPropertySources.get(environment), RateLimitProperties.PREFIX);
        declaredProxies = Objects.requireNonNullElse(
                problems.read("ratelimit.trusted-proxies", Values.joined(properties.trustedProxies()), Networks::parse),
                Networks.NONE);
        check();
    }

    /** A duration that Spring Boot cannot read, such as 1.5s, is read as a policy's is. */
    private static Binder binder(Environment environment) {
        GenericConversionService durations = new GenericConversionService();
        durations.addConverter(String.class, Duration.class, text -> Values.duration(text, Duration.ofDays(1)));
        return new Binder(
                ConfigurationPropertySources.get(environment),
                new PropertySourcesPlaceholdersResolver(environment),
                List.of(ApplicationConversionService.getSharedInstance(), durations),
                null,
                null,
                null);
    }

    private void check() {
        if (properties.ipv6Prefix() < 1 || properties.ipv6Prefix() > 128) {
            problems.add("ratelimit.ipv6-prefix", properties.ipv6Prefix(), "It is out of range. Use 1 to 128.");
        }
        if (properties.maxWaiters() != null && properties.maxWaiters() < 0) {
            problems.add("ratelimit.max-waiters", properties.maxWaiters(), "It is negative. Use 0 or more.");
        }
        checkTimeout("ratelimit.redis.timeout", properties.redis().timeout());
        checkTimeout("ratelimit.jdbc.timeout", properties.jdbc().timeout());
        if (properties.jdbc().historyMonths() < 1 || properties.jdbc().historyMonths() > 1_200) {
            problems.add(
                    "ratelimit.jdbc.history-months",
                    properties.jdbc().historyMonths(),
                    "It is out of range. Use 1 to 1200.");
        }
        if (usesDatabase() && !ClassUtils.isPresent(JDBC_CLASS, getClass().getClassLoader())) {
            problems.add(
                    "store", "jdbc", "It needs Spring's JDBC support. Add spring-boot-starter-jdbc, and a driver.");
        }
        Duration poll = properties.redis().pollInterval();
        if (poll.toMillis() < 100 || poll.toMinutes() > 60) {
            problems.add(
                    "ratelimit.redis.poll-interval", poll.toMillis() + "ms", "It is out of range. Use 100ms to 1h.");
        }
        if (StringUtils.hasText(properties.keySecret())
                && properties.keySecret().strip().length() < SHORTEST_SECRET) {
            problems.add(
                    "ratelimit.key-secret",
                    null,
                    "It is short enough to guess. Use " + SHORTEST_SECRET + " or more random characters.");
        }
        if (properties.headers().contains(HeaderStyle.NONE)
                && properties.headers().size() > 1) {
            problems.add(
                    "ratelimit.headers", properties.headers(), "none contradicts the others. Keep one or the other.");
        }
        checkHeaderName("ratelimit.api-key-header", properties.apiKeyHeader());
        checkHeaderName("ratelimit.forwarded-header", properties.forwardedHeader());
        if (declaredProxies.isUnbounded()
                && CHAINED_HEADER.matcher(properties.forwardedHeader().strip()).matches()) {
            problems.add(
                    "ratelimit.trusted-proxies",
                    Values.joined(properties.trustedProxies()),
                    "If every address is a proxy's, each client chooses its own address. List only your proxies' ranges.");
        }
        if (trustedProxies().isEmpty()
                && !properties
                        .forwardedHeader()
                        .strip()
                        .equalsIgnoreCase(RateLimitProperties.DEFAULT_FORWARDED_HEADER)) {
            problems.add(
                    "ratelimit.forwarded-header",
                    properties.forwardedHeader(),
                    "It is read only from trusted proxies, and there are none. Set ratelimit.trusted-proxies.");
        }
    }

    private void checkTimeout(String property, Duration timeout) {
        if (timeout.toMillis() < 10 || timeout.toSeconds() > 60) {
            problems.add(property, timeout.toMillis() + "ms", "It is out of range. Use 10ms to 60s.");
        }
    }

    boolean usesDatabase() {
        return properties.enabled()
                && properties.store() != StoreType.MEMORY
                && (properties.store() == StoreType.JDBC
                        || properties.policies().values().stream()
                                .anyMatch(policy -> policy.store() == StoreType.JDBC));
    }

    private void checkHeaderName(String property, String name) {
        if (!HEADER_NAME.matcher(name.strip()).matches()) {
            problems.add(property, name, "It is not a header's name. Write exactly one.");
        }
    }

    public RateLimitProperties properties() {
        return properties;
    }

    Problems problems() {
        return problems;
    }

    /** Under {@code native} the container has already walked past the proxies that it trusts, so none are assumed. */
    public Networks trustedProxies() {
        return declaredProxies.isEmpty() && forwardStrategy().equals("framework") ? Networks.PRIVATE : declaredProxies;
    }

    @Nullable
    KeySecret keySecret() {
        return StringUtils.hasText(properties.keySecret())
                ? new KeySecret(properties.keySecret().strip())
                : null;
    }

    /**
     * Where Spring Boot is told that proxies write the standard header, the other could only be the client's forgery.
     */
    public String forwardedHeader() {
        String header = properties.forwardedHeader().strip();
        boolean standard = RENAMED_STRATEGY
                && Names.uniform(text(FORWARDED + "naming")).equals("rfc7239")
                && !forwardStrategy().equals("none");
        return standard && text("ratelimit.forwarded-header").isEmpty() ? "Forwarded" : header;
    }

    /** For a server that checks no proxy, even under {@code native}. */
    public Networks proxiesOfAnUncheckedServer() {
        return forwardStrategy().equals("native") && trustedProxies().isEmpty() ? Networks.PRIVATE : trustedProxies();
    }

    /** {@code native}, {@code framework} or {@code none}. */
    public String forwardStrategy() {
        CloudPlatform platform = CloudPlatform.getActive(environment);
        String implied = platform != null && platform.isUsingForwardHeaders() ? "native" : "none";
        String written = Names.uniform(text(forwardStrategyProperty()));
        return written.isEmpty() ? implied : written.equals("webserver") ? "native" : written;
    }

    /** The name under which the application has set it, or should. */
    String forwardStrategyProperty() {
        return RENAMED_STRATEGY && text(OLD_STRATEGY).isEmpty() ? FORWARDED + "strategy" : OLD_STRATEGY;
    }

    /** As it is spelled under that name. */
    String forwardStrategyValue() {
        return forwardStrategy().equals("native") && !forwardStrategyProperty().equals(OLD_STRATEGY)
                ? "web-server"
                : forwardStrategy();
    }

    private String text(String property) {
        return Binder.get(environment).bind(property, String.class).orElse("").strip();
    }

    public int maxWaiters() {
        if (properties.maxWaiters() != null) {
            return properties.maxWaiters();
        }
        Binder binder = Binder.get(environment);
        boolean virtual = Runtime.version().feature() >= 21
                && binder.bind("spring.threads.virtual.enabled", Boolean.class).orElse(false);
        int threads = binder.bind("server.tomcat.threads.max", Integer.class)
                .orElseGet(() ->
                        binder.bind("server.jetty.threads.max", Integer.class).orElse(200));
        return virtual ? Engine.MAX_ASYNC_WAITERS : threads / 2;
    }
}
