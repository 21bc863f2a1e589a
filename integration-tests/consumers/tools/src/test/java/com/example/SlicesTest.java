package com.example;

import static dev.ratelimit.test.RateLimitMockMvcConfigurer.rateLimits;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.delete;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.header;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;
import static org.springframework.test.web.servlet.setup.MockMvcBuilders.standaloneSetup;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.test.RateLimitTester;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.boot.test.autoconfigure.web.reactive.WebFluxTest;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.test.web.servlet.MockMvc;

class SlicesTest {

    /** Its settings name a bean and a Redis that a slice does not have. */
    @Nested
    @WebMvcTest(properties = {"ratelimit.policies.books.key=@tenants.current()", "ratelimit.store=redis"})
    class Mvc {

        @Test
        void aLimitedControllerWorksAndIsNotLimited(@Autowired MockMvc mvc) throws Exception {
            mvc.perform(get("/search")).andExpect(content().string("allowed: true"));
            mvc.perform(get("/search")).andExpect(status().isOk());
            mvc.perform(delete("/books/1")).andExpect(status().isOk());
        }
    }

    @Nested
    @WebMvcTest
    @Import(RateLimitTester.class)
    class MvcWithTheTester {

        @Test
        void annotationsAndPathsAreLimited(@Autowired MockMvc mvc, @Autowired RateLimitTester limits) throws Exception {
            mvc.perform(get("/books/1")).andExpect(header().string("X-RateLimit-Remaining", "99"));
            mvc.perform(get("/search")).andExpect(status().isOk());
            mvc.perform(get("/search")).andExpect(status().isTooManyRequests());
            limits.clear();
            mvc.perform(get("/search")).andExpect(status().isOk());
        }
    }

    @Nested
    @WebFluxTest
    class Flux {

        @Test
        void aLimitedControllerWorksAndIsNotLimited(@Autowired WebTestClient client) {
            client.get().uri("/search").exchange().expectBody(String.class).isEqualTo("allowed: true");
            client.get().uri("/search").exchange().expectStatus().isOk();
        }
    }

    @Nested
    @WebFluxTest
    @Import(RateLimitTester.class)
    class FluxWithTheTester {

        @Test
        void annotationsAndPathsAreLimited(@Autowired WebTestClient client) {
            client.get().uri("/books/1").exchange().expectHeader().valueEquals("X-RateLimit-Remaining", "99");
            client.get().uri("/search").exchange().expectStatus().isOk();
            client.get().uri("/search").exchange().expectStatus().isEqualTo(429);
        }
    }

    @Nested
    @JsonTest
    @Import(RateLimitTester.class)
    class AnotherSlice {

        @Test
        void theTesterBringsTheLimiter(@Autowired RateLimiter limiter) {
            assertThat(limiter.tryAcquire("vendor", "a").remaining()).isEqualTo(99);
        }
    }

    @Test
    void aStandaloneControllerGetsADecisionAndItsRefusalIsAnswered() throws Exception {
        Decision refused = mock();
        when(refused.policy()).thenReturn("vendor");
        when(refused.period()).thenReturn("1h");
        when(refused.resetAt()).thenReturn(Instant.now());
        when(refused.retryAfter()).thenReturn(Optional.of(Duration.ofSeconds(7)));
        RateLimiter limiter = mock();
        when(limiter.tryAcquire("vendor", "removals")).thenReturn(refused);
        MockMvc mvc = standaloneSetup(new Books(limiter)).apply(rateLimits()).build();

        mvc.perform(get("/search")).andExpect(content().string("allowed: true"));
        mvc.perform(delete("/books/1"))
                .andExpect(status().isTooManyRequests())
                .andExpect(header().string("Retry-After", "7"));
    }
}
