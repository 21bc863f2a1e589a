package dev.ratelimit.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.Decision;
import dev.ratelimit.LimitProvider;
import dev.ratelimit.Limits;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Usage;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.support.TestClock;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;

/**
 * Opens what commit 2746bf2 stored in Redis. The dump and these expectations never change: a release that stores
 * something else must migrate it.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FormatTwoTest {

    static final TestClock clock = new TestClock();
    static RedisServer redis;

    private static final String DUMPED_AT = "2030-03-10T10:30:00Z";
    TestApp app;

    String dump() {
        return "format-2.txt";
    }

    @BeforeAll
    void restore() {
        redis = RedisServer.start();
        RedisDump.restore(dump(), redis);
        clock.set(DUMPED_AT);
        app = application().start();
    }

    @BeforeEach
    void returnToTheDumpsTime() {
        clock.set(DUMPED_AT);
    }

    @AfterAll
    void stop() {
        app.close();
        redis.close();
    }

    /** The configuration under which the dump was written. */
    TestApp.Builder application() {
        return TestApp.of(Application.class)
                .with("management.endpoints.web.exposure.include=ratelimit", "ratelimit.admin.enabled=true")
                .policy("slices", "limit=100/h")
                .policy("counter", "limit=100/20m", "algorithm=sliding-counter")
                .policy("token", "limit=100/h", "algorithm=token-bucket", "burst=50")
                .policy("leaky", "limit=6/h", "algorithm=leaky-bucket", "max-wait=1h")
                .policy("fixed", "limit=100/h", "algorithm=fixed-window")
                .policy("log", "limit=100/h", "algorithm=sliding-log")
                .policy("year", "limit=5000/year", "zone=Asia/Tokyo")
                .policy("billed", "limit=10/month", "provider=contracts")
                .policy("slots", "concurrency=5")
                .policy("sharded", "limit=100/h", "shards=4")
                .policy("eventual", "limit=1000/d", "consistency=eventual")
                .policy("login", "limit=1/m", "ban=5m, 6h, 24h")
                .policy("raised", "limit=1/h", "concurrency=1")
                .policy("shadowed", "limit=0/h")
                .policy("callers", "limit=1/h");
    }

    @ParameterizedTest
    @CsvSource({
        "counter, 63",
        "token,   30",
        "fixed,   89",
        "log,     75",
        "year,    1000",
        "slots,   3",
        "sharded, 70",
        "eventual, 960"
    })
    void usageCarriesOver(String policy, long remaining) {
        assertThat(limiter().peek(policy, "customer").remaining()).isEqualTo(remaining);
    }

    @Test
    void eachSliceOfAWindowExpiresInItsOwnTime() {
        assertThat(List.of("10:30", "11:00", "11:10", "11:30"))
                .extracting(time -> {
                    clock.set("2030-03-10T" + time + ":00Z");
                    return limiter().peek("slices", "customer").remaining();
                })
                .containsExactly(65L, 75L, 95L, 100L);
    }

    @Test
    void aLeakyBucketKeepsItsQueueAndAYearAndABillingMonthTheirEnds() {
        assertThat(limiter().peek("leaky", "customer").resetAt()).isEqualTo("2030-03-10T11:00:00Z");
        assertThat(limiter().peek("year", "customer").resetAt()).isEqualTo("2030-12-31T15:00:00Z");
        await().untilAsserted(() -> assertThat(limiter().usage("billed", "customer"))
                .extracting(Usage::limit, Usage::used, Usage::resetAt)
                .containsExactly(tuple(900L, 123L, Instant.parse("2030-03-31T00:30:00Z"))));
    }

    @Test
    void bansAndBlocksHoldAndOffencesAreRemembered() {
        assertThat(limiter().tryAcquire("login", "banned").retryAfter()).contains(Duration.ofHours(6));
        assertThat(limiter().tryAcquire("callers", "suspended").retryAfter()).contains(Duration.ofDays(3));
        Decision forGood = limiter().tryAcquire("callers", "blocked");
        assertThat(forGood.allowed()).isFalse();
        assertThat(forGood.retryAfter()).isEmpty();

        assertThat(limiter().tryAcquire("login", "served its ban").allowed()).isTrue();
        assertThat(limiter().tryAcquire("login", "served its ban").retryAfter()).contains(Duration.ofHours(6));
        assertThat(limiter().tryAcquire("login", "lifted").allowed()).isTrue();
        assertThat(limiter().tryAcquire("login", "lifted").retryAfter()).contains(Duration.ofMinutes(5));
    }

    @Test
    void everyKindOfOverrideIsInForce() {
        assertThat(limiter().usage("raised", "customer"))
                .extracting(Usage::limit)
                .containsExactly(500L, 7L);
        assertThat(limiter().tryAcquire("shadowed", "customer").allowed()).isTrue();
        assertThat(limiter().peek("callers", "large").limit()).isEqualTo(70);
        assertThat(limiter().peek("callers", "ordinary").limit()).isEqualTo(1);
        List<Map<String, Object>> listed = JsonPath.read(
                app.get("/actuator/ratelimit", "Accept", "application/json").body(), "$.overrides");
        assertThat(listed)
                .extracting(override -> override.get("setting") + " " + override.get("value"))
                .contains("limit 500/h", "concurrency 7", "mode shadow", "limit 70/h", "block true", "ban offence 2");
    }

    RateLimiter limiter() {
        return app.bean(RateLimiter.class);
    }

    static class Application {

        @Bean
        Engine engineOnTheTestsClock() {
            return new Engine(Stores.redis(redis.url(), "shop", clock, true).redis(), clock, 0, event -> {});
        }

        @Bean
        LimitProvider contracts() {
            return (policy, key) ->
                    Limits.of("900/month").renewingFrom(ZonedDateTime.parse("2029-10-31T09:30+09:00[Asia/Tokyo]"));
        }
    }
}
