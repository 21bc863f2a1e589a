package dev.ratelimit.web.servlet;

import static dev.ratelimit.support.TestApp.header;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.RefusalCustomizer;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.test.RateLimitTester;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class ResponsesTest {

    private static TestApp app;

    @BeforeAll
    static void start() {
        app = TestApp.of(Anything.class, Api.class, RateLimitTester.class)
                .with("ratelimit.headers=x-ratelimit, IETF")
                .policy("burst", "paths=/two", "limit=2/m")
                .policy("daily", "paths=/two", "limit=1000/d")
                .policy("several", "paths=/several", "limit=10/h, 500/month", "concurrency=4")
                .policy("soft", "paths=/soft", "limit=4/h", "soft-limit=50%")
                .policy("priced", "paths=/priced", "limit=3/h", "cost=param('n')")
                .policy("shadow", "paths=/shadow", "limit=1/h", "mode=shadow")
                .policy("shaped", "paths=/shaped/filter", "limit=0/h")
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static List<String> limitHeaders(HttpResponse<?> response) {
        return response.headers().map().keySet().stream()
                .map(name -> name.toLowerCase(Locale.ROOT))
                .filter(name -> name.contains("ratelimit") || name.equals("retry-after"))
                .toList();
    }

    @Test
    void ietfHeadersListEveryQuotaAndTheStateOfTheNearest() {
        HttpResponse<String> first = app.get("/two");
        app.get("/two");
        HttpResponse<String> refused = app.get("/two");

        assertThat(header(first, "RateLimit-Policy").split(","))
                .containsExactlyInAnyOrder("\"burst\";q=2;w=60", "\"daily\";q=1000;w=86400");
        assertThat(header(first, "RateLimit")).isEqualTo("\"burst\";r=1;t=60");
        assertThat(header(first, "X-RateLimit-Remaining")).isEqualTo("1");
        assertThat(header(refused, "RateLimit")).isEqualTo("\"burst\";r=0;t=" + header(refused, "Retry-After"));

        app.bean(RateLimitTester.class).advance(Duration.ofSeconds(Long.parseLong(header(refused, "Retry-After"))));
        assertThat(app.get("/two").statusCode()).isEqualTo(200);
    }

    @Test
    void eachLimitOfOnePolicyHasAnIetfNameOfItsOwn() {
        assertThat(header(app.get("/several"), "RateLimit-Policy"))
                .isEqualTo(
                        "\"several/h\";q=10;w=3600,\"several/month\";q=500,\"several/concurrency\";q=4;qu=\"concurrent-requests\"");
    }

    @Test
    void aWarningComesAboveTheSoftLimit() {
        assertThat(IntStream.range(0, 3).mapToObj(i -> header(app.get("/soft"), "X-RateLimit-Warning")))
                .containsExactly(null, null, "75% of 4/h used in policy soft");
    }

    @Test
    void aCostThatCanNeverFitHasNoRetryAfterAndABadOneIsA400() {
        HttpResponse<String> never = app.get("/priced?n=4");
        HttpResponse<String> bad = app.get("/priced?n=%22%3Cb%3E");

        assertThat(never.statusCode()).isEqualTo(429);
        assertThat(header(never, "Retry-After")).isNull();
        assertThat(bad.statusCode()).isEqualTo(400);
        assertThat(bad.body()).doesNotContain("<b>");
        assertThat(app.get("/priced?n=3").statusCode()).isEqualTo(200);
    }

    @Test
    void aShadowPolicySendsNoHeaders() {
        app.get("/shadow");
        HttpResponse<String> over = app.get("/shadow");

        assertThat(over.statusCode()).isEqualTo(200);
        assertThat(limitHeaders(over)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"filter", "annotation", "thrown", "async"})
    void oneBeanReshapesTheRefusalAtEveryEntryPoint(String entry) {
        HttpResponse<String> refused = app.get("/shaped/" + entry);

        assertThat(refused.statusCode()).isEqualTo(420);
        assertThat(refused.body()).isEqualTo("Désolé: shaped");
        assertThat(header(refused, "Content-Type")).isEqualTo("text/plain;charset=UTF-8");
        assertThat(header(refused, "Link")).isEqualTo("</pricing>");
        assertThat(header(refused, "X-RateLimit-Limit")).isEqualTo("0");
    }

    @Test
    void withNoHeadersOnlyRetryAfterIsSent() {
        try (TestApp quiet = TestApp.of(Anything.class)
                .with("ratelimit.headers=none")
                .policy("one", "paths=/**", "limit=1/h", "soft-limit=10%")
                .start()) {
            assertThat(limitHeaders(quiet.get("/a"))).isEmpty();
            assertThat(limitHeaders(quiet.get("/a"))).containsExactly("retry-after");
        }
    }

    @RestController
    static class Api {

        @Bean
        static RefusalCustomizer apology() {
            return (refusal, decision) -> !decision.policy().equals("shaped")
                    ? refusal
                    : refusal.withStatus(420)
                            .withHeader("Link", "</pricing>")
                            .withBody("text/plain", "Désolé: " + decision.policy());
        }

        private final RateLimiter limiter;

        Api(RateLimiter limiter) {
            this.limiter = limiter;
        }

        @RateLimited("shaped")
        @GetMapping("/shaped/annotation")
        void annotated() {}

        @GetMapping("/shaped/thrown")
        void thrown() {
            throw new RateLimitExceededException(limiter.tryAcquire("shaped", "someone"));
        }

        @GetMapping("/shaped/async")
        CompletableFuture<Void> async() {
            return CompletableFuture.runAsync(this::thrown);
        }
    }
}
