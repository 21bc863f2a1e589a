package dev.ratelimit.web.stacks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.support.TestApp;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.BlockingExecutionConfigurer;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.server.WebFilter;
import org.springframework.web.servlet.HandlerExecutionChain;

/** An application with no filters of its own pays for no second stage. */
class WithoutAuthenticationTest {

    @Test
    void onServletsAPostPassesOneFilterAndItsHandlerIsLookedUpOnce() {
        try (TestApp app = start(Stack.SERVLET, CountingMapping.class)) {
            String stack = app.send("POST", "/stack", "").body();

            assertThat(stack).contains("RateLimitFilter").doesNotContain("AfterAuthenticationFilter");
            assertThat(app.bean(CountingMapping.class).lookUps).hasValue(1);
        }
    }

    @Test
    void onWebFluxThereIsOneFilter() {
        try (TestApp app = start(Stack.REACTIVE)) {
            assertThat(app.context().getBeanProvider(WebFilter.class).stream().map(String::valueOf))
                    .filteredOn(name -> name.contains("RateLimitWebFilter") || name.contains("AfterAuthentication"))
                    .hasSize(1);
            assertThat(app.send("POST", "/stack", "").statusCode()).isEqualTo(200);
            assertThat(app.send("POST", "/stack", "").statusCode()).isEqualTo(429);
        }
    }

    @Test
    void onWebFluxAnAnnotatedMethodRunsOnTheApplicationsOwnBlockingExecutor() {
        try (TestApp app = start(Stack.REACTIVE, OwnExecutor.class)) {
            assertThat(app.get("/thread").body()).startsWith("own-");
            assertThat(app.get("/thread").statusCode()).isEqualTo(429);
        }
    }

    private static TestApp start(Stack stack, Class<?>... more) {
        return stack.application(
                        Stream.concat(Stream.of(Api.class), Stream.of(more)).toArray(Class<?>[]::new))
                .with("ratelimit.store=memory")
                .policy("all", "paths=/stack", "limit=1/h")
                .start();
    }

    @RestController
    static class Api {
        @PostMapping("/stack")
        String stack() {
            return Arrays.toString(Thread.currentThread().getStackTrace());
        }

        @RateLimited(limit = "1/h")
        @GetMapping("/thread")
        String thread() {
            return Thread.currentThread().getName();
        }
    }

    @Order(Ordered.HIGHEST_PRECEDENCE)
    static class CountingMapping implements org.springframework.web.servlet.HandlerMapping {
        final AtomicInteger lookUps = new AtomicInteger();

        @Override
        public HandlerExecutionChain getHandler(HttpServletRequest request) {
            lookUps.incrementAndGet();
            return null;
        }
    }

    static class OwnExecutor implements WebFluxConfigurer {
        @Override
        public void configureBlockingExecution(BlockingExecutionConfigurer configurer) {
            configurer.setExecutor(new org.springframework.core.task.SimpleAsyncTaskExecutor("own-"));
        }
    }
}
