package dev.ratelimit.config;

import dev.ratelimit.policy.Names;
import dev.ratelimit.store.redis.NodeAddress;
import dev.ratelimit.store.redis.RedisTarget;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Finds the limiter's Redis: its own URL, else the application's connection factory, else Spring's plain properties.
 */
final class RedisLocator {

    private static final String SPRING = "spring.data.redis";
    private static final String OWN_URL = "ratelimit.redis.url";
    private static final String OWN_BUNDLE = "ratelimit.redis.ssl-bundle";
    private static final Set<String> READ =
            Set.of("url", "host", "port", "database", "username", "password", "sslenabled", "sslbundle");

    /** Settings that tune the application's own client, and say nothing of where Redis is. */
    private static final Pattern TUNING =
            Pattern.compile("repositories.*|timeout|connecttimeout|clientname|clienttype|lettuce.*|jedis.*");

    private final RateLimitProperties properties;
    private final Problems problems;
    private final Environment environment;
    private final Binder binder;
    private final ListableBeanFactory beans;

    RedisLocator(Settings settings, Environment environment, ListableBeanFactory beans) {
        this.properties = settings.properties();
        // Beside the database, Redis is only where usage may have been until now, so nothing about it stops start-up.
        this.problems = properties.store() == RateLimitProperties.StoreType.JDBC ? new Problems() : settings.problems();
        this.environment = environment;
        this.binder = Binder.get(environment);
        this.beans = beans;
    }

    /** Null means memory, or that a problem has been reported. */
    @Nullable
    RedisTarget locate() {
        if (!properties.enabled() || properties.store() == RateLimitProperties.StoreType.MEMORY) {
            return null;
        }
        int before = problems.count();
        String url = properties.redis().url();
        RedisTarget target = StringUtils.hasText(url) ? secured(parse(OWN_URL, url), OWN_BUNDLE) : ofApplication();
        if (target == null && problems.count() == before && properties.store() == RateLimitProperties.StoreType.REDIS) {
            problems.add("ratelimit.store", "redis", "Nothing says where Redis is. Set " + OWN_URL + ".");
        }
        if (problems.count() == before
                && target != null
                && target.seeds().stream().anyMatch(NodeAddress::isBehindSocksProxy)) {
            problems.add("socksProxyHost", null, NodeAddress.BEHIND_SOCKS_PROXY);
        }
        // Start-up is going to fail, and need not wait for Redis first.
        return problems.count() == 0 ? target : null;
    }

    private @Nullable RedisTarget ofApplication() {
        if (!ClassUtils.isPresent(
                "org.springframework.data.redis.connection.RedisConnectionFactory",
                getClass().getClassLoader())) {
            return ofSpringProperties();
        }
        RedisConnectionFactory factory;
        try {
            factory = beans.getBeanProvider(RedisConnectionFactory.class).getIfAvailable();
        } catch (NoUniqueBeanDefinitionException e) {
            problems.add(
                    OWN_URL,
                    null,
                    "The application has several Redis connection factories. Set this, or make one @Primary.");
            return null;
        }
        RedisTarget target;
        try {
            target = factory == null ? null : ConnectionFactories.targetOf(factory, value(bundleProperty()) != null);
        } catch (UnsupportedSettingException e) {
            problems.add(OWN_URL, null, String.valueOf(e.getMessage()));
            return null;
        } catch (IllegalArgumentException notARedisUrl) {
            target = null;
        }
        if (target != null) {
            // Boot gives a factory the bundle's certificates once, while the bundle itself may be reloaded.
            return secured(target, target.tls() != null ? bundleProperty() : OWN_BUNDLE);
        }
        RedisTarget named =
                factory == null || text("host") != null || text("url") != null ? ofSpringProperties() : null;
        // A factory that cannot be read may use TLS, so no password is sent without it.
        if (factory == null
                || (named != null
                        && (named.tls() != null
                                || named.credentials().get().password().isEmpty()))) {
            return named;
        }
        problems.add(
                OWN_URL,
                null,
                "The address in the application's " + factory.getClass().getSimpleName()
                        + " cannot be read. Set this.");
        return null;
    }

    private String bundleProperty() {
        return value(OWN_BUNDLE) == null && text("ssl.bundle") != null ? SPRING + ".ssl.bundle" : OWN_BUNDLE;
    }

    private @Nullable RedisTarget ofSpringProperties() {
        // Redisson's starter reads its own settings there.
        namesUnder("spring.redis").stream()
                .filter(name ->
                        !ConfigurationPropertyName.of("spring.redis.redisson").isAncestorOf(name))
                .forEach(name -> problems.add(
                        name.toString(), null, "Spring Boot no longer reads it. Move it under " + SPRING + "."));
        boolean any = false;
        for (ConfigurationPropertyName name : namesUnder(SPRING)) {
            String rest = Names.uniform(name.subName(3).toString()).replace(".", "");
            any |= READ.contains(rest) && text(name.subName(3).toString()) != null;
            if (!READ.contains(rest) && !TUNING.matcher(rest).matches()) {
                problems.add(
                        name.toString(),
                        null,
                        "The rate limiter reads it only through Boot's own connection factory. Add spring-boot-starter-data-redis, or set "
                                + OWN_URL + ".");
            }
        }
        if (!any) {
            return null;
        }
        String url = text("url");
        RedisTarget target = url != null ? parse(SPRING + ".url", url) : plainTarget();
        Boolean ssl = binder.bind(SPRING + ".ssl.enabled", Boolean.class).orElse(text("ssl.bundle") != null);
        if (target != null && ssl) {
            target = target.with(RedisTarget.Tls.DEFAULT);
        }
        return secured(target, target != null && target.tls() != null ? bundleProperty() : OWN_BUNDLE);
    }

    private RedisTarget plainTarget() {
        String host = Objects.requireNonNullElse(text("host"), "localhost");
        if (!RedisUrls.isHost(host)) {
            problems.add(
                    SPRING + ".host",
                    null,
                    "It is more than a host's name or address. Put a port in " + SPRING + ".port, or a URL in " + SPRING
                            + ".url.");
        }
        String password = binder.bind(SPRING + ".password", String.class).orElse("");
        RedisTarget.Credentials credentials = RedisTarget.Credentials.of(text("username"), password.toCharArray());
        return new RedisTarget(
                List.of(new NodeAddress(host, number("port", 1, 65_535, RedisUrls.DEFAULT_PORT))),
                null,
                number("database", 0, Integer.MAX_VALUE, 0),
                () -> credentials,
                null,
                UnaryOperator.identity());
    }

    private int number(String property, int least, int most, int otherwise) {
        Long number = problems.read(SPRING + "." + property, text(property), each -> Values.whole(each, least, most));
        return number == null ? otherwise : number.intValue();
    }

    private @Nullable String text(String springProperty) {
        return value(SPRING + "." + springProperty);
    }

    private @Nullable String value(String property) {
        String value = binder.bind(property, String.class).orElse("").strip();
        return value.isEmpty() ? null : value;
    }

    private List<ConfigurationPropertyName> namesUnder(String prefix) {
        List<ConfigurationPropertyName> names = new ArrayList<>();
        for (var source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource listed) {
                listed.stream()
                        .filter(ConfigurationPropertyName.of(prefix)::isAncestorOf)
                        .forEach(names::add);
            }
        }
        return names;
    }

    /** Neither the URL nor the parser's message is quoted: both may hold the password. */
    private @Nullable RedisTarget parse(String property, String url) {
        try {
            return RedisUrls.parse(url);
        } catch (UnsupportedSettingException e) {
            problems.add(property, null, String.valueOf(e.getMessage()));
            return null;
        } catch (RuntimeException invalid) {
            problems.add(
                    property,
                    null,
                    "It is not a Redis URL. Write redis://[user:password@]host:port[/database], rediss://… or"
                            + " redis-sentinel://host:port,host:port#name, and percent-encode the password.");
            return null;
        }
    }

    /** With the certificates of the bundle that the property names, if it names one. */
    private @Nullable RedisTarget secured(@Nullable RedisTarget target, String bundleProperty) {
        String name = value(bundleProperty);
        if (target == null || name == null) {
            return target;
        }
        if (target.tls() == null) {
            problems.add(bundleProperty, name, "The connection does not use TLS. Use a rediss:// URL, or remove this.");
        }
        try {
            return target.with(tlsOf(
                    beans.getBean(SslBundles.class),
                    name,
                    Objects.requireNonNullElse(target.tls(), RedisTarget.Tls.DEFAULT)));
        } catch (NoSuchSslBundleException | NoSuchBeanDefinitionException e) {
            problems.add(bundleProperty, name, "There is no such bundle. Define it under spring.ssl.bundle.");
            return null;
        }
    }

    /** The bundle is read for each new connection, so a reloaded one takes effect. */
    private static RedisTarget.Tls tlsOf(SslBundles bundles, String name, RedisTarget.Tls checks) {
        var options = bundles.getBundle(name).getOptions();
        SSLParameters own = checks.parameters();
        SSLParameters parameters = new SSLParameters(
                options.getCiphers() != null ? options.getCiphers() : own.getCipherSuites(),
                options.getEnabledProtocols() != null ? options.getEnabledProtocols() : own.getProtocols());
        parameters.setAlgorithmConstraints(own.getAlgorithmConstraints());
        parameters.setServerNames(own.getServerNames());
        return new RedisTarget.Tls(
                () -> bundles.getBundle(name).createSslContext().getSocketFactory(),
                parameters,
                checks.verifiesHost(),
                checks.verifier());
    }

    /** What keeps this application's keys apart from another's. */
    String keyPrefix() {
        return Stream.of(properties.redis().keyPrefix(), environment.getProperty("spring.application.name"))
                .filter(StringUtils::hasText)
                .findFirst()
                .map(prefix -> StringUtils.trimTrailingCharacter(prefix.strip(), ':'))
                .orElseGet(this::mainClass);
    }

    private String mainClass() {
        return Arrays.stream(beans.getBeanNamesForAnnotation(SpringBootConfiguration.class))
                .flatMap(name -> Stream.ofNullable(beans.getType(name)))
                .map(type -> ClassUtils.getUserClass(type).getName())
                .findFirst()
                .orElse("application");
    }
}
