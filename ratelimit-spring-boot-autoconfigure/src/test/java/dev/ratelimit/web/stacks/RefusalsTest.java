package dev.ratelimit.web.stacks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.RefusalCustomizer;
import dev.ratelimit.support.TestApp;
import io.micrometer.common.KeyValue;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import jakarta.servlet.http.HttpServletResponse;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/** A refusal is a response of its own, and can be explained afterwards. */
@ExtendWith(OutputCaptureExtension.class)
class RefusalsTest {

    private static TestApp.Builder application(Stack stack) {
        return stack.application(Api.class, stack == Stack.SERVLET ? ServletCaching.class : ReactiveCaching.class)
                .policy(
                        "tenants",
                        "paths=/books/*",
                        "key=header('Tenant')",
                        "show-key=true",
                        "limit=9/h",
                        "plan=header('Plan')",
                        "plans.trial=1/h")
                .policy("secrets", "key=apiKey", "limit=1/h");
    }

    @ParameterizedTest
    @EnumSource
    void itIsNeverCachedAndCarriesNothingMeantForTheSuccess(Stack stack) {
        try (TestApp app = application(stack).start()) {
            HttpResponse<String> allowed = app.get("/cached", "X-API-Key", "a");
            HttpResponse<String> refused = app.get("/cached", "X-API-Key", "a");

            assertThat(allowed.headers().map())
                    .containsKeys("etag", "content-disposition")
                    .containsEntry("cache-control", List.of("public, max-age=600"));
            assertThat(refused.statusCode()).isEqualTo(429);
            assertThat(refused.headers().map())
                    .doesNotContainKeys("etag", "content-disposition")
                    .containsKeys("x-request-id", "x-left")
                    .containsEntry("cache-control", List.of("no-store"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void beforeAuthenticationItHasSpringSecuritysHeaders(Stack stack) {
        try (TestApp app = application(stack)
                .secured()
                .policy("all", "paths=/**", "key=ip", "limit=0/h")
                .start()) {
            HttpResponse<String> refused = app.get("/books/1");

            assertThat(refused.statusCode()).isEqualTo(429);
            assertThat(refused.headers().map())
                    .containsEntry("x-content-type-options", List.of("nosniff"))
                    .containsEntry("x-frame-options", List.of("DENY"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void itsTraceAndItsLogLineSayWhyAndItKeepsItsRoute(Stack stack, CapturedOutput output) {
        try (TestApp app = application(stack)
                .with("logging.level.dev.ratelimit.refusals=debug")
                .start()) {
            app.statuses(2, "/cached", "X-API-Key", "very-secret");
            app.statuses(60, "/books/7", "Tenant", "acme \"inc\"", "Plan", "trial");
            List<Map<String, String>> traces = app.bean(Api.class).traces();

            await().untilAsserted(() -> assertThat(traces)
                    .anySatisfy(trace -> assertThat(trace)
                            .containsAllEntriesOf(Map.of(
                                    "uri",
                                    "/books/{id}",
                                    "status",
                                    "429",
                                    "ratelimit.policy",
                                    "tenants",
                                    "ratelimit.limit",
                                    "1/h",
                                    "ratelimit.plan",
                                    "trial",
                                    "ratelimit.key",
                                    "acme \"inc\""))));
            assertThat(traces)
                    .anySatisfy(trace -> assertThat(trace)
                            .containsEntry("ratelimit.policy", "secrets")
                            .containsKey("ratelimit.caller")
                            .doesNotContainKey("ratelimit.key"));
            assertThat(traces + output.getAll()).doesNotContain("very-secret");
            assertThat(output.getAll()
                            .lines()
                            .filter(line -> line.contains(
                                    "Refused policy=\"tenants\" limit=\"1/h\" plan=\"trial\" caller=\"id:")))
                    .hasSizeBetween(1, 40);
        }
    }

    @Test
    void aPlanThatThePolicyLacksIsWarnedOfOnceAndCounted(CapturedOutput output) {
        try (TestApp app = application(Stack.SERVLET).start()) {
            app.statuses(3, "/books/7", "Tenant", "acme", "Plan", "trail");
            app.get("/books/7", "Tenant", "acme");

            assertThat(output).containsOnlyOnce("has no plan 'trail'");
            assertThat(app.bean(MeterRegistry.class)
                            .get("ratelimit.unknown.plans")
                            .counter()
                            .count())
                    .isEqualTo(3);
        }
    }

    @Test
    void aBackEndsTighterFiguresStand() {
        try (TestApp app = application(Stack.REACTIVE).start()) {
            assertThat(Stream.of("status=200&left=2", "status=200&left=50", "status=429")
                            .map(query -> app.get("/books/proxied?" + query, "Tenant", "acme")
                                    .headers()
                                    .allValues("X-RateLimit-Remaining")))
                    .containsExactly(List.of("2"), List.of("7"), List.of());
        }
    }

    @RestController
    static class Api {

        final List<Map<String, String>> traces = new CopyOnWriteArrayList<>();

        List<Map<String, String>> traces() {
            return traces;
        }

        @GetMapping("/books/{id}")
        String book() {
            return "ok";
        }

        @GetMapping("/books/proxied")
        ResponseEntity<Void> proxied(@RequestParam int status, @RequestParam Optional<String> left) {
            return ResponseEntity.status(status)
                    .headers(headers -> left.ifPresent(value -> headers.set("X-RateLimit-Remaining", value)))
                    .build();
        }

        @RateLimited("secrets")
        @GetMapping("/cached")
        Mono<String> cached() {
            return Mono.just("ok");
        }

        /** It needs the limiter, which needs it. */
        @Bean
        static RefusalCustomizer customizer(RateLimiter limiter) {
            return (refusal, decision) -> refusal.withHeader(
                    "X-Left", "" + limiter.usage(decision.policy(), "anyone").size());
        }

        @Bean
        ObservationHandler<Observation.Context> tracer() {
            return new ObservationHandler<>() {
                @Override
                public boolean supportsContext(Observation.Context context) {
                    return true;
                }

                @Override
                public void onStop(Observation.Context context) {
                    traces.add(context.getAllKeyValues().stream()
                            .collect(Collectors.toMap(KeyValue::getKey, KeyValue::getValue)));
                }
            };
        }
    }

    private static final Map<String, String> FOR_A_SUCCESS = Map.of(
            "Cache-Control",
            "public, max-age=600",
            "ETag",
            "\"1\"",
            "Content-Disposition",
            "attachment",
            "X-Request-Id",
            "1");

    static class ServletCaching {
        @Bean
        jakarta.servlet.Filter caching() {
            return (request, response, chain) -> {
                FOR_A_SUCCESS.forEach(((HttpServletResponse) response)::setHeader);
                chain.doFilter(request, response);
            };
        }
    }

    static class ReactiveCaching {
        @Bean
        WebFilter caching() {
            return (exchange, chain) -> {
                FOR_A_SUCCESS.forEach(exchange.getResponse().getHeaders()::set);
                return chain.filter(exchange);
            };
        }
    }
}
