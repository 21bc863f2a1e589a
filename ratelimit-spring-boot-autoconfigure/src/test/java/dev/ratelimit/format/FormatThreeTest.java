package dev.ratelimit.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Usage;
import dev.ratelimit.support.TestApp;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Opens what commit 08bba92 stored in Redis: the same usage as in format 2's dump, and what is new in format 3. */
class FormatThreeTest extends FormatTwoTest {

    @Override
    String dump() {
        return "format-3.txt";
    }

    @Override
    TestApp.Builder application() {
        return super.application()
                .policy("keys", "limit=10/h", "paths=/keys", "key=user ?: apiKey")
                .policy("tokens", "limit=100/h", "ban=1h");
    }

    @Test
    void anApiKeyKeepsItsUsageApartFromAUserOfTheSameName() {
        assertThat(app.get("/keys", "X-API-Key", "customer").headers().firstValue("X-RateLimit-Remaining"))
                .contains("6");
        assertThat(limiter().usage("keys", "customer")).extracting(Usage::used).containsExactly(4L);
    }

    @Test
    void whatWasOnlyReservedEarnsNoBan() {
        assertThat(limiter().tryAcquire("tokens", "customer", 50).retryAfter()).contains(Duration.ofSeconds(1));
    }
}
