package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.client.ChatRateLimiter;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpHeaders;
import reactor.core.publisher.Flux;

/** Two instances on one Redis, with Spring AI's own OpenAI client. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ModelsContract {

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String prefix = "models-" + UUID.randomUUID();
    Vendor vendor;
    ConfigurableApplicationContext one;
    ConfigurableApplicationContext other;

    abstract WebApplicationType stack();

    @BeforeAll
    void start() throws IOException {
        vendor = new Vendor();
        one = instance();
        other = instance();
    }

    private ConfigurableApplicationContext instance() {
        return new SpringApplicationBuilder(Assistant.class)
                .web(stack())
                .run(
                        "--server.port=0",
                        "--server.address=127.0.0.1",
                        "--server.shutdown=immediate",
                        "--spring.ai.openai.base-url=" + vendor.url(),
                        "--spring.ai.mcp.server.enabled=" + (stack() == WebApplicationType.SERVLET),
                        "--ratelimit.redis.url=redis://127.0.0.1:" + System.getProperty("redis.port"),
                        "--ratelimit.redis.key-prefix=" + prefix);
    }

    @AfterAll
    void stop() {
        one.close();
        other.close();
        vendor.close();
    }

    @Test
    void fiftyUsersWhoStreamAtOncePayWhatTheVendorReportsAndStopAtTheirQuota() {
        List<String> users = IntStream.range(0, 50).mapToObj(i -> "user" + i).toList();
        users.forEach(user -> limiter().tryAcquire("tokens", user, 1_500));

        users.stream()
                .flatMap(user -> Stream.of(streamUntilRefused(one, user, 20), streamUntilRefused(other, user, 20)))
                .toList()
                .forEach(last -> assertThat(last.join()).isEqualTo(429));

        for (String user : users) {
            await().untilAsserted(() -> assertThat(used("tokens", user)).isEqualTo(1_500 + vendor.tokens(user)));
            assertThat(used("spend", user)).isEqualTo(3 * vendor.input(user) + 15 * Vendor.OUTPUT * vendor.calls(user));
            // Each of its two calls in flight can exceed its estimate.
            assertThat(used("tokens", user)).isBetween(1_800L, 2_000L + 2 * 100);
        }
    }

    @Test
    void aStreamedToolCountsItsOwnCallerAndEveryRoundIsPaidFor() {
        assertThat(post(one, "/stream", "ann", "weather").body()).contains("sunny");
        assertThat(post(other, "/stream", "ann", "weather").body()).containsPattern("Try again in 3\\d{3} seconds");
        assertThat(post(other, "/stream", "bob", "weather").body()).contains("sunny");

        assertThat(vendor.calls("ann")).isEqualTo(4);
        await().untilAsserted(() -> assertThat(used("tokens", "ann")).isEqualTo(vendor.tokens("ann")));
    }

    @Test
    void aToolKnowsItsCallerWithoutTheAdvisor() {
        assertThat(post(one, "/unmetered", "cal", "weather").body()).contains("sunny");
        assertThat(post(one, "/unmetered", "dee", "weather").body()).contains("sunny");
        assertThat(post(one, "/unmetered", "dee", "weather").body()).contains("Try again in");
    }

    @Test
    void aCallThatFailsBeforeAnyAnswerCostsNothing() {
        assertThat(post(one, "/stream", "eve", "invalid").statusCode()).isEqualTo(500);

        await().untilAsserted(() -> assertThat(used("tokens", "eve")).isZero());
    }

    @Test
    void aStreamThatReportsNoUsageCostsAnEstimate() {
        post(one, "/stream", "fay", "uncounted");

        // The two prices tell the output, which is five words, from the input.
        await().untilAsserted(() -> assertThat((used("spend", "fay") - 3 * used("tokens", "fay")) / 12)
                .isBetween(5L, 7L));
    }

    @Test
    void aCancelledStreamCostsWhatWasProduced() {
        chat().prompt("gil slowly").advisors(advisor -> advisor.param(ChatRateLimiter.KEY, "gil")).stream()
                .content()
                .take(2)
                .blockLast();

        await().untilAsserted(() -> assertThat(used("tokens", "gil")).isBetween(16L, 49L));
    }

    @Test
    void eachSubscriptionToAStreamIsChargedOrRefused() {
        Flux<String> stream =
                chat().prompt("gus").advisors(advisor -> advisor.param(ChatRateLimiter.KEY, "gus")).stream()
                        .content();
        stream.repeat(2).blockLast();
        assertThat(vendor.calls("gus")).isEqualTo(3);
        await().untilAsserted(() -> assertThat(used("tokens", "gus")).isEqualTo(vendor.tokens("gus")));

        limiter().tryAcquire("tokens", "gus", 2_000 - vendor.tokens("gus"));

        assertThatThrownBy(() -> stream.retry(5).blockLast()).isInstanceOf(RateLimitExceededException.class);
        assertThat(vendor.calls("gus")).isEqualTo(3);
    }

    @Test
    void aCallOutsideARequestMustNameItsCaller() {
        assertThatThrownBy(() -> chat().prompt("hal").call().content()).hasMessageContaining("ChatRateLimiter.KEY");
        assertThat(vendor.calls("hal")).isZero();
    }

    @Test
    void aPromptThatCanNeverFitIsRefusedWithoutATimeToReturn() {
        HttpResponse<String> refusal = post(one, "/stream", "ida", "word ".repeat(5_000));

        assertThat(refusal.statusCode()).isEqualTo(429);
        assertThat(refusal.headers().firstValue("Retry-After")).isEmpty();
        assertThat(refusal.body()).contains("never");
        assertThat(vendor.calls("ida")).isZero();
    }

    @Test
    void theVendorsLimitIsA503AndCostsTheCallerNothing() {
        limiter().tryAcquire("scarce", "global", 200);

        HttpResponse<String> refusal = post(one, "/stream?vendor=scarce", "jon", "hello");

        assertThat(refusal.statusCode()).isEqualTo(503);
        assertThat(refusal.headers().firstValue("Retry-After")).isPresent();
        assertThat(used("tokens", "jon")).isZero();
    }

    @Test
    void theVendorsOwnRefusalHoldsBackTheOtherInstance() {
        post(one, "/stream?vendor=busy", "kim", "busy");

        await().until(() -> post(other, "/stream?vendor=busy", "kim", "invalid").statusCode() == 503);
        assertThat(post(other, "/stream?vendor=busy", "lee", "hello")
                        .headers()
                        .firstValueAsLong("Retry-After")
                        .orElseThrow())
                .isBetween(500L, 600L);
        assertThat(vendor.calls("lee")).isZero();
    }

    private ChatClient chat() {
        return one.getBean(ChatClient.Builder.class)
                .defaultAdvisors(one.getBean(ChatRateLimiter.class).advisor("tokens"))
                .build();
    }

    private CompletableFuture<Integer> streamUntilRefused(ConfigurableApplicationContext app, String user, int most) {
        return send(app, "/stream", user, "hello")
                .thenCompose(response -> response.statusCode() == 200 && most > 1
                        ? streamUntilRefused(app, user, most - 1)
                        : completedFuture(response.statusCode()));
    }

    private RateLimiter limiter() {
        return other.getBean(RateLimiter.class);
    }

    long used(String policy, String user) {
        return limiter().usage(policy, user).get(0).used();
    }

    HttpResponse<String> post(ConfigurableApplicationContext app, String path, String user, String words) {
        return send(app, path, user, words).join();
    }

    private CompletableFuture<HttpResponse<String>> send(
            ConfigurableApplicationContext app, String path, String user, String words) {
        return http.sendAsync(
                HttpRequest.newBuilder(URI.create(url(app) + path))
                        .timeout(Duration.ofSeconds(60))
                        .header("Authorization", basic(user))
                        .header("Content-Type", "text/plain")
                        .POST(HttpRequest.BodyPublishers.ofString(user + " " + words))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    static String basic(String user) {
        return "Basic " + HttpHeaders.encodeBasicAuth(user, "secret", UTF_8);
    }

    static String url(ConfigurableApplicationContext app) {
        return "http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port");
    }
}
