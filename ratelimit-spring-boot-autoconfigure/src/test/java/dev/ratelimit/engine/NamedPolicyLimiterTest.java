package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.stereotype.Component;

class NamedPolicyLimiterTest {

    private static TestApp app;
    private static RateLimiter limiter;

    @BeforeAll
    static void start() {
        app = TestApp.of(Tiers.class)
                .type(WebApplicationType.NONE)
                .redis(RedisServer.shared().url(), UUID.randomUUID().toString())
                .with("ratelimit.region=Tokyo")
                .policy("plain", "limit=2/h")
                .policy("tiered", "limit=1/h", "plan=@tiers.of(key)", "plans.pro=5/h")
                .policy("priced", "limit=10/h", "cost=4")
                .policy("by-request", "limit=10/h", "cost=param('n')", "when=method == 'POST'")
                .policy("strict", "limit=1/h", "on-missing-key=reject")
                .policy("lenient", "limit=1/h", "on-missing-key=skip")
                .policy("everyone", "limit=1/h", "key=global")
                .policy("per-ip", "limit=1/h", "key=ip")
                .policy("queued", "concurrency=1", "max-wait=30s")
                .policy("regional", "limit=10/h", "regions.tokyo=30%", "regions.virginia=70%")
                .start();
        limiter = app.bean(RateLimiter.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void acquiresPeeksAndResets() {
        assertThat(limiter.tryAcquire("plain", "a", 2).allowed()).isTrue();
        assertThat(limiter.tryAcquire("plain", "a").policy()).isEqualTo("plain");
        assertThat(limiter.peek("plain", "a").allowed()).isFalse();
        assertThat(limiter.reset("plain", "a")).isTrue();
        assertThat(limiter.peek("plain", "a").remaining()).isEqualTo(2);
        assertThat(limiter.tryAcquire("plain", "a").remaining()).isEqualTo(1);
    }

    @Test
    void aCallbackMayBlockOnTheLimiterItself() {
        for (int i = 0; i < 20; i++) {
            String key = "async" + i;
            assertThat(limiter.tryAcquireAsync("plain", key, 1).thenApply(first -> limiter.tryAcquire("plain", key)))
                    .succeedsWithin(Duration.ofSeconds(30))
                    .matches(second -> second.allowed() && second.remaining() == 0);
        }
    }

    @Test
    void aSlotThatComesAfterItsCallerGaveUpIsGivenBack() {
        Decision running = limiter.tryAcquire("queued", "a");
        limiter.tryAcquireAsync("queued", "a", 1).toCompletableFuture().cancel(false);
        running.release();
        await().during(Duration.ofMillis(300))
                .until(() -> limiter.peek("queued", "a").allowed());
    }

    @Test
    void thePlanFollowsFromTheKeyAndABeanThatThrowsRefusesOnlyWhatEveryPlanWould() {
        assertThat(limiter.tryAcquire("tiered", "pro").limit()).isEqualTo(5);
        assertThat(limiter.tryAcquire("tiered", "broken").limit()).isEqualTo(5);
    }

    @Test
    void thePolicysCostAppliesUnlessItNeedsARequest() {
        assertThat(limiter.tryAcquire("priced", "a").remaining()).isEqualTo(6);
        assertThat(limiter.tryAcquire("by-request", "a").remaining()).isEqualTo(9);
    }

    @Test
    void aMissingKeyFollowsThePolicy() {
        assertThatThrownBy(() -> limiter.tryAcquire("strict", " ")).isInstanceOf(IllegalArgumentException.class);
        assertThat(limiter.tryAcquire("lenient", null).remaining()).isEqualTo(Long.MAX_VALUE);
        assertThat(limiter.tryAcquire("plain", null).remaining()).isEqualTo(1);
        assertThat(limiter.tryAcquire("plain", "").remaining()).isZero();
    }

    @Test
    void theKeyMeansWhatItDoesToTheFilter() {
        limiter.tryAcquire("everyone", "a");
        assertThat(limiter.tryAcquire("everyone", "b").allowed()).isFalse();
        limiter.tryAcquire("per-ip", "2001:db8::1");
        assertThat(limiter.tryAcquire("per-ip", "2001:DB8::2").allowed()).isFalse();
    }

    @Test
    void aRegionEnforcesItsShare() {
        assertThat(limiter.tryAcquire("regional", "a").limit()).isEqualTo(3);
    }

    @Test
    void mistakesAreNamed() {
        assertThatThrownBy(() -> limiter.tryAcquire("plane", "a")).hasMessageContainingAll("'plane'", "plain");
        assertThatThrownBy(() -> limiter.tryAcquire("plain", "a", -1)).hasMessageContaining("negative");
    }

    @Component("tiers")
    public static class Tiers {
        public String of(String key) {
            if (key.equals("broken")) {
                throw new IllegalStateException();
            }
            return key;
        }
    }
}
