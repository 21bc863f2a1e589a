package dev.ratelimit.web.servlet;

import static dev.ratelimit.support.TestApp.header;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.RedisServer;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

class EndToEndTest {

    private static TestApp app;

    @BeforeAll
    static void start() {
        app = application(UUID.randomUUID().toString()).start();
    }

    private static TestApp.Builder application(String prefix) {
        return TestApp.of(Api.class, Mailer.class, CatchAll.class, OwnHandler.class)
                .redis(RedisServer.shared().url(), prefix)
                .policy("filter", "paths=/filter", "limit=2/h")
                .policy("named", "limit=2/h")
                .policy("five", "paths=/five", "limit=5/h", "key=global")
                .policy("wait", "paths=/wait", "limit=1/1990ms", "algorithm=token-bucket")
                .policy("everyone", "paths=/all/**", "limit=6/h", "key=global")
                .policy("per-ip", "paths=/all/**", "limit=100/h", "key=ip")
                .policy("per-key", "paths=/all/**", "limit=2/h", "key=apiKey")
                .policy("per-route", "paths=/all/**", "limit=5/h", "key=route");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void filterAndAnnotationGiveTheSameResponse() {
        for (String policy : List.of("filter", "named")) {
            long now = Instant.now().getEpochSecond();
            HttpResponse<String> allowed = app.get("/" + policy);
            app.get("/" + policy);
            HttpResponse<String> refused = app.get("/" + policy);

            assertThat(allowed.statusCode()).isEqualTo(200);
            assertThat(header(allowed, "X-RateLimit-Limit")).isEqualTo("2");
            assertThat(header(allowed, "X-RateLimit-Remaining")).isEqualTo("1");
            assertThat(Long.parseLong(header(allowed, "X-RateLimit-Reset"))).isBetween(now + 3600, now + 3630);
            assertThat(header(allowed, "Retry-After")).isNull();

            assertThat(refused.statusCode()).isEqualTo(429);
            assertThat(header(refused, "X-RateLimit-Limit")).isEqualTo("2");
            assertThat(header(refused, "X-RateLimit-Remaining")).isEqualTo("0");
            assertThat(Long.parseLong(header(refused, "Retry-After"))).isBetween(3570L, 3600L);
            assertThat(header(refused, "Content-Type")).isEqualTo("application/problem+json");
            assertThat(refused.body()).contains("\"status\":429", "\"policy\":\"" + policy + "\"");
        }
    }

    @Test
    void globalAddressKeyAndRouteLimitsApplyTogetherAndARefusalSpendsFromNone() {
        assertThat(app.statuses(6, "/all/1", "X-API-Key", "a")).containsExactly(200, 200, 429, 429, 429, 429);
        assertThat(app.statuses(2, "/all/2", "X-API-Key", "b")).containsExactly(200, 200);
        assertThat(app.get("/all/3", "X-API-Key", "c").statusCode()).isEqualTo(200);
        assertThat(app.get("/all/4", "X-API-Key", "c").body()).contains("per-route");
        assertThat(app.get("/all/other", "X-API-Key", "c").statusCode()).isEqualTo(200);
        assertThat(app.get("/all/other", "X-API-Key", "d").body()).contains("everyone");
        assertThat(app.bean(RateLimiter.class).peek("per-ip", "127.0.0.1").remaining())
                .isEqualTo(94);
    }

    @Test
    void fiftyRequestsAtOnceOverTwoFreshInstancesAdmitExactlyFive() {
        String prefix = UUID.randomUUID().toString();
        try (TestApp one = application(prefix).start();
                TestApp two = application(prefix).start()) {
            var responses = IntStream.range(0, 50)
                    .mapToObj(i -> (i % 2 == 0 ? one : two).sendAsync("GET", "/five", null))
                    .toList();
            Map<Integer, Long> statuses = responses.stream()
                    .collect(Collectors.groupingBy(each -> each.join().statusCode(), Collectors.counting()));
            assertThat(statuses).isEqualTo(Map.of(200, 5L, 429, 45L));
        }
        assertThat(app.get("/five").statusCode())
                .as("another application's count")
                .isEqualTo(200);
    }

    @Test
    void theThirdCallToAnAnnotatedServiceInOneRequestIsRefused() {
        assertThat(app.get("/thrice").statusCode()).isEqualTo(429);
        assertThat(app.bean(Mailer.class).sent()).isEqualTo(2);
    }

    @Test
    void aRetryAfterTheAdvertisedSecondsPasses() throws InterruptedException {
        app.get("/warm-up");
        app.get("/wait");
        long seconds = Long.parseLong(header(app.get("/wait"), "Retry-After"));
        assertThat(seconds).isBetween(1L, 2L);
        Thread.sleep(seconds * 1000);
        assertThat(app.get("/wait").statusCode()).isEqualTo(200);
    }

    @Test
    void aHandlerForOurExceptionWinsAndKeepsTheHeaders() {
        app.get("/own?email=a");
        HttpResponse<String> refused = app.get("/own?email=a");
        assertThat(refused.statusCode()).isEqualTo(418);
        assertThat(refused.body()).isEqualTo("OwnHandler.own");
        assertThat(header(refused, "Retry-After")).isNotNull();
        assertThat(app.get("/own?email=b").statusCode()).isEqualTo(200);
    }

    @RestController
    static class Api {

        private final Mailer mailer;

        Api(Mailer mailer) {
            this.mailer = mailer;
        }

        @GetMapping({"/filter", "/five", "/wait", "/warm-up", "/all/{id}", "/all/other"})
        String plain() {
            return "ok";
        }

        @RateLimited("named")
        @GetMapping("/named")
        String named() {
            return "ok";
        }

        @GetMapping("/thrice")
        void thrice() {
            IntStream.range(0, 3).forEach(i -> mailer.send());
        }
    }

    static class Mailer {

        private int sent;

        @RateLimited(limit = "2/h")
        void send() {
            sent++;
        }

        int sent() {
            return sent;
        }
    }

    @RestControllerAdvice
    static class CatchAll {
        @ExceptionHandler(Exception.class)
        ResponseEntity<String> anything() {
            return ResponseEntity.internalServerError().build();
        }
    }

    @RestController
    static class OwnHandler {

        @RateLimited(limit = "1/h", key = "#email")
        @GetMapping("/own")
        String own(String email) {
            return email;
        }

        @ExceptionHandler
        ResponseEntity<String> refused(RateLimitExceededException refusal) {
            return ResponseEntity.status(418).body(refusal.getDecision().policy());
        }
    }
}
