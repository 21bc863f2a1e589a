package dev.ratelimit.web.stacks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.TestApp;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/**
 * {@code concurrency: adaptive} over HTTP. How well it finds the limit is simulated, and measured, in the benchmarks.
 */
@Tag("alone")
class SheddingTest {

    private static TestApp start(Stack stack) {
        return stack.application(Service.class)
                .with(
                        "management.endpoints.web.exposure.include=ratelimit,health,metrics",
                        "ratelimit.admin.enabled=true")
                .policy("capacity", "paths=/**,/actuator/**", "concurrency=Adaptive", "priority=header('X-Tier')")
                .policy("quota", "paths=/quota", "key=global", "limit=1000000/h")
                .policy("jobs", "concurrency=1")
                .start();
    }

    private static void override(TestApp app, String policy, String json) {
        HttpResponse<String> response = app.send(
                "POST", "/actuator/ratelimit/" + policy, json.replace('\'', '"'), "Content-Type", "application/json");
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    }

    @ParameterizedTest
    @EnumSource
    void aQueueThatGrowsIsShedByPriorityAndWhatIsShedSpendsNothing(Stack stack) {
        try (TestApp app = start(stack)) {
            assertThat(app.statuses(30, "/quota")).containsOnly(200);
            Map<String, List<CompletableFuture<HttpResponse<String>>>> sent =
                    Map.of("critical", new ArrayList<>(), "low", new ArrayList<>());
            AtomicInteger shed = new AtomicInteger();
            // The service manages 50 a second, and gets 150.
            for (int i = 0; i < 3_000 && shed.get() < 150; i++) {
                String tier = i % 10 == 0 ? "critical" : "low";
                sent.get(tier)
                        .add(app.sendAsync("GET", "/quota", null, "X-Tier", tier)
                                .whenComplete(
                                        (response, failure) -> shed.addAndGet(response.statusCode() == 503 ? 1 : 0)));
                LockSupport.parkNanos(6_500_000);
            }
            assertThat(app.get("/actuator/health").statusCode()).isEqualTo(200);

            List<HttpResponse<String>> refusals = sent.get("low").stream()
                    .map(CompletableFuture::join)
                    .filter(response -> response.statusCode() != 200)
                    .toList();
            long criticalShed = sent.get("critical").stream()
                    .filter(each -> each.join().statusCode() != 200)
                    .count();
            assertThat(refusals)
                    .hasSizeGreaterThan(100)
                    .allMatch(response ->
                            response.statusCode() == 503 && response.body().contains("overloaded"));
            assertThat(refusals.stream()
                            .map(response -> TestApp.header(response, "Retry-After"))
                            .distinct())
                    .containsExactlyInAnyOrder("1", "2", "3", "4", "5");
            assertThat(app.bean(RateLimiter.class)
                            .usage("quota", "global")
                            .get(0)
                            .used())
                    .isEqualTo(
                            30 + sent.get("low").size() + sent.get("critical").size() - refusals.size() - criticalShed);
            assertThat(app.bean(MeterRegistry.class)
                            .get("ratelimit.decisions")
                            .tag("outcome", "shed")
                            .counter()
                            .count())
                    .isEqualTo((double) (refusals.size() + criticalShed));
            await().until(() -> app.bean(MeterRegistry.class)
                            .get("ratelimit.slots")
                            .tag("policy", "capacity")
                            .gauge()
                            .value()
                    == 0);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anOperatorCanFixTheLimitOrOnlyWatchAndProbesAlwaysPass(Stack stack) {
        try (TestApp app = start(stack)) {
            override(app, "capacity", "{'concurrency': 0}");
            assertThat(app.statuses(5, "/quota")).endsWith(503, 503);
            assertThat(app.statuses(3, "/actuator/health")).containsOnly(200);

            override(app, "capacity", "{'mode': 'shadow'}");
            assertThat(app.statuses(3, "/quota")).containsOnly(200);
            assertThat(JsonPath.<Integer>read(
                            app.get("/actuator/ratelimit/capacity").body(), "thisInstance.refusedInShadow"))
                    .isEqualTo(3);

            override(app, "Service.annotated", "{'concurrency': 0}");
            assertThat(app.statuses(5, "/annotated")).endsWith(503, 503);
            app.send("DELETE", "/actuator/ratelimit/Service.annotated?setting=concurrency", null);
            assertThat(app.statuses(3, "/annotated")).containsOnly(200);

            override(app, "jobs", "{'concurrency': 3}");
            override(app, "jobs", "{'key': 'large', 'concurrency': 9}");
            assertThat(Stream.of("any", "large")
                            .map(key -> app.bean(RateLimiter.class)
                                    .peek("jobs", key)
                                    .limit()))
                    .containsExactly(3L, 9L);
        }
    }

    @RestController
    static class Service implements AutoCloseable {

        private final ExecutorService pool = Executors.newSingleThreadExecutor();

        @GetMapping("/quota")
        CompletableFuture<String> work() {
            return CompletableFuture.supplyAsync(
                    () -> {
                        LockSupport.parkNanos(20_000_000);
                        return "ok";
                    },
                    pool);
        }

        @RateLimited(concurrency = "adaptive", priority = "low")
        @GetMapping("/annotated")
        Mono<String> annotated() {
            return Mono.just("ok");
        }

        @Override
        public void close() {
            pool.shutdown();
        }
    }
}
