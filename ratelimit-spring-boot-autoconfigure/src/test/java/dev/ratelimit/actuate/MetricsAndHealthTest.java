package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class MetricsAndHealthTest {

    private static RedisServer redis;
    private static TestApp app;
    private static RateLimiter limiter;
    private static MeterRegistry meters;

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        app = TestApp.of()
                .redis(redis.url(), "metrics")
                .with("ratelimit.region=tokyo", "ratelimit.redis.timeout=5s")
                .with("management.endpoint.health.show-details=always")
                .policy("plain", "limit=2/h", "soft-limit=50%")
                .policy("shadow", "limit=1/h", "mode=shadow")
                .policy("slots", "concurrency=2")
                .policy("many", "limit=1/h")
                .policy("closed", "limit=100/h", "on-failure=closed")
                .start();
        limiter = app.bean(RateLimiter.class);
        meters = app.bean(MeterRegistry.class);
    }

    @AfterAll
    static void stop() {
        app.close();
        redis.close();
    }

    @Test
    void decisionsAreCountedByPolicyOutcomeAndRegion() {
        for (int i = 0; i < 5; i++) {
            limiter.tryAcquire("plain", "a");
        }

        assertThat(count("decisions", "policy", "plain", "outcome", "allowed", "region", "tokyo"))
                .isEqualTo(2);
        assertThat(count("decisions", "policy", "plain", "outcome", "refused")).isEqualTo(3);
        assertThat(count("soft.limit.hits", "policy", "plain")).isEqualTo(1);
        assertThat(count("early.retries", "policy", "plain")).isEqualTo(2);
        assertThat(meters.get("ratelimit.latency").timer().count()).isGreaterThanOrEqualTo(5);
        assertThat(meters.get("ratelimit.redis.decisions").functionCounter().count())
                .isGreaterThanOrEqualTo(3);
    }

    @Test
    void whatAShadowPolicyWouldRefuseHasAnOutcomeOfItsOwn() {
        limiter.tryAcquire("shadow", "a");
        limiter.tryAcquire("shadow", "a");

        await().until(() -> count("decisions", "policy", "shadow", "outcome", "shadow_refused") == 1);
        assertThat(count("decisions", "policy", "shadow", "outcome", "refused")).isZero();
    }

    @Test
    void slotsAreCountedWhileTheyAreHeld() {
        Decision held = limiter.tryAcquire("slots", "a");
        assertThat(meters.get("ratelimit.slots").gauge().value()).isEqualTo(1);

        held.release();
        assertThat(meters.get("ratelimit.slots").gauge().value()).isZero();
    }

    @Test
    void newKeysAddNoMeters() {
        int before = meters.getMeters().size();
        for (int i = 0; i < 200; i++) {
            limiter.tryAcquire("many", "key" + i / 2);
        }
        limiter.tryAcquire("many", " ");

        assertThat(meters.getMeters()).hasSize(before);
        assertThat(count("missing.keys", "policy", "many")).isEqualTo(1);
    }

    @Test
    void withoutRedisHealthStaysUpAndSaysWhyItIsDegraded() {
        assertThat(app.get("/actuator/health/rateLimit").body()).contains("\"degraded\":false");

        redis.kill();
        try {
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> meters.get("ratelimit.degraded").gauge().value() == 1);
            assertThat(limiter.tryAcquire("closed", "a").unavailable()).isTrue();

            HttpResponse<String> health = app.get("/actuator/health/rateLimit");
            assertThat(health.statusCode()).isEqualTo(200);
            assertThat(health.body()).contains("\"status\":\"UP\"", "\"degraded\":true", "\"reason\":");
            assertThat(count("fallbacks", "policy", "closed")).isEqualTo(1);
            assertThat(count("decisions", "policy", "closed", "outcome", "unavailable"))
                    .isEqualTo(1);
        } finally {
            redis.restart();
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> meters.get("ratelimit.degraded").gauge().value() == 0);
        }
    }

    private static double count(String name, String... tags) {
        return meters.get("ratelimit." + name).tags(tags).counter().count();
    }
}
