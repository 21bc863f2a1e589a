package dev.ratelimit.benchmarks.contenders;

import com.zaxxer.hikari.HikariDataSource;
import dev.ratelimit.LimitProvider;
import dev.ratelimit.Limits;
import dev.ratelimit.benchmarks.contenders.Contender.Admits;
import dev.ratelimit.benchmarks.contenders.Contender.Role;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongFunction;

/** This limiter as it ships, configured by properties alone. */
public final class Ours {

    private static final String USER = "ratelimit.policies.user.";
    private static final long LONGEST_LOG = 10_000;

    private Ours() {}

    public static Contender through(String name, EntryPoint entryPoint) {
        return contender(name, entryPoint, Admits.THE_ALLOWANCE, Ours::limit);
    }

    public static Contender algorithm(String algorithm) {
        // A leaky bucket lets one request go, and the next one's turn is minutes away.
        Admits admits = algorithm.equals("leaky-bucket") ? Admits.exactly(1) : Admits.THE_ALLOWANCE;
        long most = algorithm.equals("sliding-log") ? LONGEST_LOG : Setup.AMPLE;
        return contender(
                "ours-" + algorithm,
                EntryPoint.BEAN,
                admits,
                allowance -> limitWith(Math.min(allowance, most), "algorithm", algorithm));
    }

    public static Contender leased(EntryPoint entryPoint) {
        return contender(
                "ours-leased",
                entryPoint,
                Admits.NEARLY_THE_ALLOWANCE,
                allowance -> limitWith(allowance, "consistency", "leased"));
    }

    /** It may admit 5% too many, and never too few. */
    public static Contender eventual(EntryPoint entryPoint) {
        return contender(
                "ours-eventual",
                entryPoint,
                new Admits(Setup.TIGHT, Setup.TIGHT * 105 / 100),
                allowance -> limitWith(allowance, "consistency", "eventual"));
    }

    public static Contender inMemory(EntryPoint entryPoint) {
        return contender(
                "ours-memory",
                entryPoint,
                Admits.THE_ALLOWANCE,
                allowance -> Map.of(USER + "limit", perPeriod(allowance), "ratelimit.store", "memory"));
    }

    public static Contender withPeriod(Duration period) {
        return contender(
                "ours",
                EntryPoint.BEAN,
                Admits.THE_ALLOWANCE,
                allowance -> Map.of(USER + "limit", allowance + "/" + period.toSeconds() + "s"));
    }

    /** Under a monthly limit, it also writes the record to bill from. */
    public static Contender inDatabase(String name, String period, EntryPoint entryPoint) {
        return new Contender(name, Role.OURS, Admits.THE_ALLOWANCE, setup -> {
            Map<String, String> properties = common(setup, entryPoint);
            properties.remove("ratelimit.redis.url");
            properties.put(USER + "limit", setup.allowance() + "/" + period);
            properties.put("ratelimit.store", "jdbc");
            properties.put("ratelimit.jdbc.initialize-schema", "always");
            // The limiter copies its settings, and never starts it.
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(setup.storeUrl());
            return entryPoint.start(Application.withUs(properties).bean("dataSource", pool), setup);
        });
    }

    public static Contender sharded() {
        return contender(
                "ours-sharded",
                EntryPoint.BEAN,
                Admits.NEARLY_THE_ALLOWANCE,
                allowance -> limitWith(allowance, "shards", "6"));
    }

    public static Contender concurrency() {
        return contender(
                "ours-concurrency",
                EntryPoint.BEAN_RELEASING,
                Admits.THE_ALLOWANCE,
                allowance -> Map.of(USER + "concurrency", Long.toString(Setup.TIGHT)));
    }

    /** With no overload it must admit everything. */
    public static Contender adaptive() {
        return contender(
                "ours-adaptive",
                EntryPoint.FILTER,
                Admits.ALL,
                allowance -> Map.of(USER + "concurrency", "adaptive", "ratelimit.store", "memory"));
    }

    public static Contender cost() {
        return contender("ours-cost", EntryPoint.BEAN_COSTING_TWO, Admits.exactly(Setup.TIGHT / 2), Ours::limit);
    }

    public static Contender plans() {
        return contender(
                "ours-plans",
                EntryPoint.BEAN,
                Admits.THE_ALLOWANCE,
                allowance -> Map.of(
                        USER + "limit", perPeriod(1),
                        USER + "plan", "@accounts.planOf(key)",
                        USER + "plans.pro", perPeriod(allowance)));
    }

    /** A plan that is named without a call to any bean. */
    public static Contender staticPlan() {
        return contender(
                "ours-static-plan",
                EntryPoint.BEAN,
                Admits.THE_ALLOWANCE,
                allowance -> Map.of(
                        USER + "limit",
                        perPeriod(1),
                        USER + "plan",
                        "'pro'",
                        USER + "plans.pro",
                        perPeriod(allowance)));
    }

    /** Each customer has limits and a billing day of its own, which are looked up once. */
    public static Contender provider() {
        return contender(
                "ours-provider",
                EntryPoint.BEAN,
                Admits.THE_ALLOWANCE,
                allowance -> Map.of(USER + "limit", perPeriod(1), USER + "provider", "contracts"));
    }

    /** With the Actuator endpoint exposed, which tracks rates and the busiest keys. */
    public static Contender tracked() {
        return contender(
                "ours-tracked",
                EntryPoint.FILTER,
                Admits.THE_ALLOWANCE,
                allowance -> Map.of(
                        USER + "limit",
                        perPeriod(allowance),
                        "management.endpoints.web.exposure.include",
                        "ratelimit"));
    }

    /** The other policies guard other paths. */
    public static Contender amongPolicies(int count, EntryPoint entryPoint) {
        return contender("ours-" + count + "-policies", entryPoint, Admits.THE_ALLOWANCE, allowance -> {
            Map<String, String> properties = new HashMap<>(limit(allowance));
            for (int n = 1; n < count; n++) {
                properties.put("ratelimit.policies.other" + n + ".limit", perPeriod(allowance));
                if (entryPoint.matchesPaths()) {
                    properties.put("ratelimit.policies.other" + n + ".paths", "/api/other" + n + "/**");
                }
            }
            return properties;
        });
    }

    private static Contender contender(
            String name, EntryPoint entryPoint, Admits admits, LongFunction<Map<String, String>> userPolicy) {
        return new Contender(name, Role.OURS, admits, setup -> {
            Map<String, String> properties = common(setup, entryPoint);
            properties.putAll(userPolicy.apply(setup.allowance()));
            LimitProvider contracts = (policy, key) -> Limits.of(perPeriod(setup.allowance()))
                    .renewingFrom(Instant.ofEpochSecond(Math.abs(key.hashCode() / 2)));
            return entryPoint.start(
                    Application.withUs(properties)
                            .bean("accounts", new Api.Accounts())
                            .bean("contracts", contracts),
                    setup);
        });
    }

    private static Map<String, String> common(Setup setup, EntryPoint entryPoint) {
        Map<String, String> properties = new HashMap<>(Map.of(
                "spring.application.name",
                setup.namespace(),
                "ratelimit.trusted-proxies",
                "127.0.0.1",
                USER + "key",
                "apiKey",
                "ratelimit.policies.address.key",
                "ip",
                "ratelimit.policies.address.limit",
                perPeriod(setup.allowance()),
                "ratelimit.policies.everyone.key",
                "global",
                "ratelimit.policies.everyone.limit",
                perPeriod(Setup.AMPLE)));
        if (setup.storeUrl().isEmpty()) {
            properties.put("ratelimit.store", "memory");
        } else {
            properties.put("ratelimit.redis.url", setup.storeUrl());
        }
        if (entryPoint.matchesPaths()) {
            properties.put(USER + "paths", "/api/**");
            if (setup.threeLimits()) {
                properties.put("ratelimit.policies.address.paths", "/api/**");
                properties.put("ratelimit.policies.everyone.paths", "/api/**");
            }
        }
        return properties;
    }

    private static Map<String, String> limit(long allowance) {
        return Map.of(USER + "limit", perPeriod(allowance));
    }

    private static Map<String, String> limitWith(long allowance, String property, String value) {
        return Map.of(USER + "limit", perPeriod(allowance), USER + property, value);
    }

    private static String perPeriod(long count) {
        return count + "/" + Setup.PERIOD.toHours() + "h";
    }
}
