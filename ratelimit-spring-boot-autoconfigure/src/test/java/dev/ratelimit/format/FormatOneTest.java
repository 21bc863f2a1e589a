package dev.ratelimit.format;

import static dev.ratelimit.support.TestApp.header;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.support.TestClock;
import dev.ratelimit.testservers.RedisServer;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.net.http.HttpResponse;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * Opens what commit 10807c8 stored in Redis. The dump and these expectations never change: a release that stores
 * something else must migrate it.
 */
class FormatOneTest {

    static final String LONG_KEY = "k".repeat(1_000);
    static final TestClock clock = new TestClock();
    static RedisServer redis;
    private static TestApp app;

    @BeforeAll
    static void restore() {
        redis = RedisServer.start();
        RedisDump.restore("format-1.txt", redis);
        clock.set("2030-03-10T10:10:00Z");
        app = application().start();
    }

    @AfterAll
    static void stop() {
        app.close();
        redis.close();
    }

    /** The configuration under which the dump was written. */
    static TestApp.Builder application() {
        return TestApp.of(Application.class)
                .with("ratelimit.trusted-proxies=127.0.0.1", "management.endpoints.web.exposure.include=ratelimit")
                .policy("sliding", "limit=100/h")
                .policy("token", "limit=100/h", "algorithm=token-bucket", "burst=50")
                .policy("leaky", "limit=6/h", "algorithm=leaky-bucket", "max-wait=0")
                .policy("fixed", "limit=100/h", "algorithm=fixed-window")
                .policy("log", "limit=100/h", "algorithm=sliding-log")
                .policy("month", "limit=1000/month", "zone=Asia/Tokyo")
                .policy("slots", "concurrency=5")
                .policy("sharded", "limit=100/h", "shards=4")
                .policy("leased", "limit=100000/d", "consistency=leased")
                .policy("client", "limit=100/h", "paths=/client")
                .policy("api-key", "limit=100/h", "paths=/api-key", "key=apiKey ?: ip")
                .policy("composite", "limit=100/h", "paths=/composite", "key={header('Tenant'), ip, route}")
                .policy("global", "limit=100/h", "paths=/global", "key=global")
                .policy("raised", "limit=1/h")
                .policy("shadowed", "limit=0/h")
                .policy("callers", "limit=1/h");
    }

    @ParameterizedTest
    @CsvSource({
        // 60 in the window before, of which five sixths still overlap, and 7 in this one.
        "sliding, 43",
        "token,   30",
        "fixed,   89",
        "log,     75",
        "month,   10",
        "slots,   3",
        "sharded, 70",
        "leased,  99500"
    })
    void usageCarriesOver(String policy, long remaining) {
        assertThat(limiter().peek(policy, "customer").remaining()).isEqualTo(remaining);
    }

    @Test
    void aLeakyBucketKeepsItsNextTurnAndAMonthItsEnd() {
        assertThat(limiter().peek("leaky", "customer").retryAfter()).contains(Duration.ofMinutes(10));
        assertThat(limiter().peek("month", "customer").resetAt()).isEqualTo("2030-03-31T15:00:00Z");
    }

    @Test
    void everyKindOfKeyFindsItsUsage() {
        assertThat(remaining("/client", "X-Forwarded-For", "203.0.113.9")).isEqualTo(98);
        assertThat(remaining("/client", "X-Forwarded-For", "2001:db8:1:1::2")).isEqualTo(97);
        assertThat(remaining("/client", "User", "alice")).isEqualTo(96);
        assertThat(remaining("/api-key", "X-Forwarded-For", "203.0.113.9")).isEqualTo(95);
        assertThat(remaining("/api-key", "X-API-Key", "203.0.113.9")).isEqualTo(94);
        assertThat(remaining("/api-key", "X-API-Key", LONG_KEY)).isEqualTo(93);
        assertThat(remaining("/composite", "Tenant", "acme")).isEqualTo(92);
        assertThat(remaining("/global")).isEqualTo(91);
        assertThat(limiter().peek("fixed", "zoë 🙂").remaining()).isEqualTo(90);
    }

    @Test
    void everyKindOfOverrideIsInForce() {
        assertThat(limiter().peek("raised", "customer").limit()).isEqualTo(500);
        assertThat(limiter().tryAcquire("shadowed", "customer").allowed()).isTrue();
        assertThat(limiter().peek("callers", "large").limit()).isEqualTo(70);
        assertThat(limiter().peek("callers", "unlimited").limit()).isEqualTo(Long.MAX_VALUE);
        assertThat(limiter().peek("callers", "ordinary").limit()).isEqualTo(1);

        Decision forGood = limiter().tryAcquire("callers", "blocked");
        Decision forAWhile = limiter().tryAcquire("callers", "suspended");
        assertThat(List.of(forGood, forAWhile)).noneMatch(Decision::allowed);
        assertThat(forGood.retryAfter()).isEmpty();
        assertThat(forAWhile.retryAfter().orElseThrow()).isGreaterThan(Duration.ofDays(90 * 365));
    }

    @Test
    void overridesKeepWhoMadeThem() {
        List<Map<String, Object>> overrides = JsonPath.read(
                app.get("/actuator/ratelimit", "Accept", "application/json").body(), "$.overrides");

        assertThat(overrides)
                .allMatch(override -> override.get("by").equals("on call"))
                .extracting(override -> override.get("setting") + " " + override.get("value"))
                .containsExactlyInAnyOrder(
                        "limit 500/h, 9000/month",
                        "mode shadow",
                        "limit 70/h",
                        "limit unlimited",
                        "block true",
                        "block true");
    }

    private static RateLimiter limiter() {
        return app.bean(RateLimiter.class);
    }

    /** After one more request. */
    private static long remaining(String path, String... headers) {
        HttpResponse<String> response = app.get(path, headers);
        return Long.parseLong(header(response, "X-RateLimit-Remaining"));
    }

    @RestController
    static class Application {

        @GetMapping({"/client", "/api-key", "/composite", "/global"})
        String answer() {
            return "ok";
        }

        @Bean
        Engine engineOnTheTestsClock() {
            return new Engine(Stores.redis(redis.url(), "shop", clock, true).redis(), clock, 0, event -> {});
        }

        @Bean
        Filter userFromHeader() {
            return (request, response, chain) -> chain.doFilter(
                    new HttpServletRequestWrapper((HttpServletRequest) request) {
                        @Override
                        public Principal getUserPrincipal() {
                            return getHeader("User") == null ? null : () -> getHeader("User");
                        }
                    },
                    response);
        }
    }
}
