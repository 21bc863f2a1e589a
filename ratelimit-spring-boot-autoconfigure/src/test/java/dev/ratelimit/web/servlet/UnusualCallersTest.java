package dev.ratelimit.web.servlet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.stereotype.Component;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.request.MockMvcRequestBuilders;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** Calls that do not come through the filters on the request's own thread. */
class UnusualCallersTest {

    @Test
    void underMockMvcWithNoFiltersASlotIsFreed() throws Exception {
        try (TestApp app = TestApp.of(Api.class, Mailer.class).start()) {
            MockMvc mvc = MockMvcBuilders.webAppContextSetup((WebApplicationContext) app.context())
                    .build();

            for (int i = 0; i < 3; i++) {
                assertThat(mvc.perform(MockMvcRequestBuilders.get("/one-at-a-time"))
                                .andReturn()
                                .getResponse()
                                .getStatus())
                        .isEqualTo(200);
            }
        }
    }

    @Test
    void aThreadThatInheritedAFinishedRequestIsLimitedAsIfItHadNone() {
        try (TestApp app = TestApp.of(Api.class, Mailer.class).start()) {
            app.get("/one-at-a-time");
            RequestAttributes finished = app.bean(Api.class).lastRequest();
            await().untilAsserted(() ->
                    assertThatThrownBy(() -> finished.getAttribute("any", RequestAttributes.SCOPE_REQUEST)));

            RequestContextHolder.setRequestAttributes(finished);
            try {
                app.bean(Mailer.class).send();
                assertThatThrownBy(app.bean(Mailer.class)::send).isInstanceOf(RateLimitExceededException.class);
            } finally {
                RequestContextHolder.resetRequestAttributes();
            }
        }
    }

    @Test
    void settlingIsInTheFirstPolicysUnitAndTheOthersKeepTheirProportion() {
        try (TestApp app = TestApp.of(Priced.class)
                .policy("tokens", "limit=10000/h", "key=global")
                .policy("money", "limit=10000/h", "key=global")
                .start()) {
            app.get("/priced?n=400");

            assertThat(Stream.of("tokens", "money")
                            .map(name ->
                                    app.bean(RateLimiter.class).peek(name, null).remaining()))
                    .containsExactly(9_900L, 8_500L);
        }
    }

    @Test
    void aPeekFollowsThePlanThatTheRequestNames() {
        try (TestApp app = TestApp.of(Planned.class)
                .policy("search", "limit=10/h", "plan=header('X-Plan')", "plans.pro=100/h")
                .start()) {
            assertThat(app.get("/left", "X-Plan", "pro").body()).isEqualTo("99");
            assertThat(app.get("/left").body()).isEqualTo("8");
        }
    }

    @RestController
    record Planned(RateLimiter limiter) {
        @GetMapping("/left")
        long left() {
            limiter.tryAcquire("search", "ann");
            return limiter.peek("search", "ann").remaining();
        }
    }

    @RestController
    static class Api {
        private volatile RequestAttributes lastRequest;

        RequestAttributes lastRequest() {
            return lastRequest;
        }

        @RateLimited(concurrency = "1")
        @GetMapping("/one-at-a-time")
        String answer() {
            lastRequest = RequestContextHolder.getRequestAttributes();
            return "ok";
        }
    }

    @RestController
    static class Priced {
        @RateLimited(value = "tokens", cost = "#n")
        @RateLimited(value = "money", cost = "#n * 15")
        @GetMapping("/priced")
        void priced(int n, Decision decision) {
            decision.settle(100);
        }
    }

    @Component
    static class Mailer {
        @RateLimited(limit = "1/h")
        void send() {}
    }
}
