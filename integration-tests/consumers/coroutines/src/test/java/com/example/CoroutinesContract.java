package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;

abstract class CoroutinesContract {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @Value("${local.server.port}")
    private int port;

    @Autowired
    private Gate gate;

    @Test
    void aControllerIsChargedOnceWithTheFilterAndRefusesWithTheWait() {
        assertThat(get("/own").headers().firstValue("X-RateLimit-Remaining")).hasValue("1");
        assertThat(get("/own").body()).isEqualTo("own");

        HttpResponse<String> refused = get("/own");
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().firstValue("Retry-After")).isPresent();
    }

    @Test
    void aServiceReadsAHeaderAfterADelay() {
        assertThat(Stream.of("a", "a", "a", "b"))
                .map(tenant -> send("/tenant", tenant).join().statusCode())
                .containsExactly(200, 200, 429, 200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/tenant-flow", "/tenant-suspending-flow", "/tenant-entity"})
    void aServiceThatAControllersFlowCallsReadsAHeader(String path) {
        assertThat(Stream.of("a", "a", "a", "b"))
                .map(tenant -> send(path, tenant + path).join().body().contains("price"))
                .containsExactly(true, true, false, true);
    }

    @Test
    void anEntityWithAFlowKeepsItsStatusAndHeaders() {
        HttpResponse<String> response = send("/tenant-entity", "c").join();

        assertThat(response.statusCode()).isEqualTo(202);
        assertThat(response.headers().firstValue("X-Own")).hasValue("kept");
    }

    @Test
    void aMonoThatACoroutineAwaitsReadsAHeaderToo() {
        assertThat(Stream.of("a", "a", "b"))
                .map(tenant -> send("/tenant-mono", tenant).join().statusCode())
                .containsExactly(200, 429, 200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/slow", "/slow-flow", "/own-slow"})
    void aSlotIsHeldWhileTheWorkIsSuspended(String path) throws Exception {
        gate.setOpened(new CompletableFuture<>());
        gate.getEntered().drainPermits();
        CompletableFuture<HttpResponse<String>> first = send(path, "a");
        assertThat(gate.getEntered().tryAcquire(20, TimeUnit.SECONDS)).isTrue();

        assertThat(get(path).statusCode()).isEqualTo(429);

        gate.getOpened().complete("done");
        assertThat(first.join().body()).isEqualTo("done");
        await().until(() -> get(path).statusCode() == 200);
    }

    @Test
    void cancellingACoroutineFreesItsSlot() {
        assertThat(get("/cancelled").body()).isEqualTo("slept");
    }

    @Test
    void aFailureAfterADelayIsRefunded() {
        assertThat(Stream.of(true, true, false))
                .map(fail -> get("/flaky?fail=" + fail).body())
                .containsExactly("failed", "failed", "7");
        assertThat(get("/flaky?fail=false").statusCode()).isEqualTo(429);
    }

    @Test
    void aFallbackMaySuspendOrNot() {
        assertThat(get("/fallbacks").body()).isEqualTo("live X, 1, [a, b]");
        assertThat(get("/fallbacks").body()).isEqualTo("cached X under Prices.live, 0, [none]");
    }

    private HttpResponse<String> get(String path) {
        return send(path, "a").join();
    }

    private CompletableFuture<HttpResponse<String>> send(String path, String tenant) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("X-Tenant", tenant)
                .timeout(Duration.ofSeconds(30))
                .build();
        return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    }
}
