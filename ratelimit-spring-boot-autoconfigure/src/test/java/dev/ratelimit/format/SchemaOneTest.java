package dev.ratelimit.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Usage;
import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.ThreadScheduler;
import dev.ratelimit.store.jdbc.JdbcStore;
import dev.ratelimit.support.Databases;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.support.TestClock;
import dev.ratelimit.sync.JdbcSyncStore;
import dev.ratelimit.sync.Poller;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/**
 * Opens what commit 8880e1e stored in a database. The dump and these expectations never change: a release that stores
 * something else must migrate it.
 */
class SchemaOneTest {

    static final TestClock clock = new TestClock();

    @ParameterizedTest
    @CsvSource({"h2, h2", "postgresql, postgresql", "mariadb, mysql"})
    void allThatWasStoredOpens(String kind, String dialect) throws IOException {
        String url = Databases.create(kind);
        restore(dialect, Databases.sql(url));
        clock.set("2030-03-10T10:30:00Z");

        try (TestApp app = application(url).start()) {
            RateLimiter limiter = app.bean(RateLimiter.class);
            assertUsage(limiter);
            assertAccounts(limiter, Databases.sql(url));
            assertBans(limiter);
            assertOverrides(limiter, app);
        }
    }

    /** The configuration under which the dump was written. */
    static TestApp.Builder application(String url) {
        return TestApp.of(Application.class)
                .with("ratelimit.store=jdbc", "database=" + url)
                .with("management.endpoints.web.exposure.include=ratelimit", "ratelimit.admin.enabled=true")
                .policy("slices", "limit=100/h")
                .policy("counter", "limit=100/20m", "algorithm=sliding-counter")
                .policy("token", "limit=100/h", "algorithm=token-bucket", "burst=50")
                .policy("leaky", "limit=6/h", "algorithm=leaky-bucket", "max-wait=0")
                .policy("fixed", "limit=100/h", "algorithm=fixed-window")
                .policy("log", "limit=100/h", "algorithm=sliding-log")
                .policy("slots", "concurrency=5")
                .policy("quota", "limit=100/month", "zone=Asia/Tokyo", "show-key=true")
                .policy("login", "limit=1/m", "ban=5m, 6h")
                .policy("raised", "limit=1/h")
                .policy("callers", "limit=1/h");
    }

    private static void restore(String dialect, JdbcTemplate sql) throws IOException {
        String rows = new ClassPathResource("schema-1-rows.sql", SchemaOneTest.class).getContentAsString(UTF_8);
        String spelled = dialect.equals("postgresql") ? rows.replace(" X'", " '\\x") : rows;
        new ResourceDatabasePopulator(
                        new ClassPathResource("schema-1-" + dialect + ".sql", SchemaOneTest.class),
                        new ByteArrayResource(spelled.getBytes(UTF_8)))
                .execute(sql.getDataSource());
    }

    private static void assertUsage(RateLimiter limiter) {
        assertThat(Stream.of("slices", "counter", "token", "fixed", "log", "slots"))
                .map(policy -> limiter.peek(policy, "customer").remaining())
                .containsExactly(65L, 63L, 30L, 89L, 75L, 3L);
        assertThat(limiter.peek("leaky", "customer").retryAfter()).contains(Duration.ofMinutes(10));
    }

    private static void assertAccounts(RateLimiter limiter, JdbcTemplate sql) {
        assertThat(limiter.credits("quota", "customer")).isEqualTo(30);
        assertThat(limiter.grant("quota", "customer", 50, "order 1")).isFalse();
        assertThat(limiter.history("quota", "customer"))
                .extracting(Usage::limit, Usage::used, Usage::resetAt)
                .containsExactly(tuple(100L, 120L, Instant.parse("2030-02-28T15:00:00Z")));

        // A new charge must find the row that this month already has.
        assertThat(limiter.tryAcquire("quota", "customer", 2).remaining()).isEqualTo(58 + 30);
        assertThat(sql.queryForList(
                        "SELECT used FROM ratelimit_usage WHERE caller = 'customer' ORDER BY period_end", Long.class))
                .containsExactly(120L, 42L);
    }

    private static void assertBans(RateLimiter limiter) {
        assertThat(limiter.tryAcquire("login", "banned").retryAfter()).contains(Duration.ofMinutes(5));
        assertThat(limiter.tryAcquire("callers", "suspended").retryAfter()).contains(Duration.ofDays(3));
        assertThat(limiter.tryAcquire("login", "served its ban").allowed()).isTrue();
        assertThat(limiter.tryAcquire("login", "served its ban").retryAfter()).contains(Duration.ofHours(6));
    }

    private static void assertOverrides(RateLimiter limiter, TestApp app) {
        assertThat(limiter.peek("raised", "customer").limit()).isEqualTo(500);
        assertThat(limiter.peek("callers", "large").limit()).isEqualTo(70);
        assertThat(limiter.peek("callers", "ordinary").limit()).isEqualTo(1);
        List<Map<String, Object>> listed = JsonPath.read(
                app.get("/actuator/ratelimit", "Accept", "application/json").body(), "$.overrides");
        assertThat(listed)
                .extracting(override -> override.get("setting") + " " + override.get("value"))
                .contains("limit 500/h", "limit 70/h", "block true", "ban offence 1");
    }

    static class Application {

        @Bean
        JdbcStore storeOnTheTestsClock(@Value("${database}") String url) {
            return Databases.store(url, clock);
        }

        @Bean
        Engine engine(JdbcStore store) {
            return new Engine(null, store, new KeyStates(clock), new ThreadScheduler(), 0, event -> {});
        }

        @Bean
        Poller poller(ConfiguredPolicies configured, Engine engine, JdbcStore store) {
            return new Poller(configured.registry(), engine, new JdbcSyncStore(store)).start(Duration.ofMillis(100));
        }
    }
}
