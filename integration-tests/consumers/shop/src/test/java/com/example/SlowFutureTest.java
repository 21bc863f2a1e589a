package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = "spring.mvc.async.request-timeout=100ms")
class SlowFutureTest {

    private static final AtomicInteger DELIVERED = new AtomicInteger();
    private static final CompletableFuture<String> WORK = new CompletableFuture<>();

    @LocalServerPort
    int port;

    @TestConfiguration
    @RestController
    static class Exports {

        @RateLimited(concurrency = "2")
        @GetMapping("/export")
        public CompletableFuture<String> export() {
            return WORK.thenApply(result -> result + DELIVERED.incrementAndGet());
        }
    }

    @Test
    void aFutureThatOutlastsTheAsyncTimeoutHoldsItsSlotUntilItEnds() {
        assertThat(Stream.generate(this::export).limit(4)).containsExactly(503, 503, 429, 429);

        WORK.complete("export");

        assertThat(DELIVERED).hasValue(2);
        await().until(() -> export() == 200);
    }

    private int export() {
        return RestClient.create()
                .get()
                .uri("http://127.0.0.1:" + port + "/export")
                .exchange((request, response) -> response.getStatusCode().value());
    }
}
