package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.http.MediaType.APPLICATION_JSON;
import static org.springframework.http.MediaType.TEXT_PLAIN;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.test.RateLimitTester;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.servlet.assertj.MockMvcTester;
import org.springframework.test.web.servlet.assertj.MvcTestResult;

/** The recipes in the docs, as the sample has them. */
@SpringBootTest
@AutoConfigureMockMvc
@Import(RateLimitTester.class)
class RecipesTest {

    @Autowired
    MockMvcTester mvc;

    @Autowired
    RateLimitTester limits;

    @Autowired
    RateLimiter limiter;

    @BeforeEach
    void clear() {
        limits.clear();
    }

    @Test
    void eachCustomerHasTheLimitsOfTheContract() {
        await().until(() -> Stream.of("free-key", "unknown-key", "pro-key", "enterprise-key")
                .noneMatch(key -> limiter.peek("search", key).degraded()));
        assertThat(search("free-key")).hasHeader("X-RateLimit-Limit", "10");
        assertThat(search("unknown-key")).hasHeader("X-RateLimit-Limit", "10");
        assertThat(search("pro-key")).hasHeader("X-RateLimit-Limit", "100");
        assertThat(search("enterprise-key")).as("only per-ip is left").hasHeader("X-RateLimit-Limit", "600");
    }

    @Test
    void aChangedContractAppliesAtOnceAndTheUsagePageShowsTheBillingDay() {
        await().until(() -> !limiter.peek("search", "free-key").degraded());
        search("free-key");

        assertThat(changeContract("20/m, 7/month")).hasStatus(204);

        await().untilAsserted(() -> assertThat(mvc.get().uri("/usage").header("X-API-Key", "free-key"))
                .bodyText()
                .containsPattern(
                        "\"month\",\"limit\":7,\"used\":1,\"remaining\":6,\"resetAt\":\"[0-9-]+-05T09:30:00Z"));
        changeContract("10/m, 1000/month");
    }

    @Test
    void aJsonLoginCountsEachAccountsFailuresHoweverItIsSpelled() {
        IntStream.range(0, 10)
                .forEach(i -> assertThat(signIn("demo@example.com", "demo")).hasStatus(204));
        IntStream.range(0, 5)
                .forEach(i -> assertThat(signIn(" Demo@Example.com", "wrong")).hasStatus(401));

        assertThat(signIn("demo@example.com", "demo")).hasStatus(429);
        assertThat(signIn("other@example.com", "wrong")).hasStatus(401);
    }

    @Test
    void onlyFailedLoginsCount() {
        IntStream.range(0, 10).forEach(i -> assertThat(login("demo")).hasStatus(204));
        IntStream.range(0, 5).forEach(i -> assertThat(login("wrong")).hasStatus(401));
        assertThat(login("demo")).hasStatus(429);
    }

    @Test
    void aSummaryReservesItsMostAndPaysForWhatItUsed() {
        assertThat(summarise(900)).hasStatusOk().containsHeader("X-RateLimit-Warning");
        assertThat(limiter.peek("tokens", "pro-key").remaining()).isBetween(997L, 999L);
        assertThat(summarise(1_001)).hasStatus(429).doesNotContainHeader("Retry-After");
        assertThat(summarise(-1)).hasStatus(400);
    }

    @Test
    void aQuestionPaysForTheTokensThatTheModelReports() {
        assertThat(ask("word ".repeat(400))).hasStatusOk();
        assertThat(limiter.peek("tokens", "free-key").remaining()).isBetween(200L, 220L);
        assertThat(ask("word ".repeat(400))).hasStatus(429).containsHeader("Retry-After");
    }

    @Test
    void aPaymentThatIsDeliveredTwiceTopsUpOnce() {
        for (int delivery = 0; delivery < 2; delivery++) {
            assertThat(mvc.post()
                            .uri("/payments")
                            .contentType(APPLICATION_JSON)
                            .content("{\"id\": \"p1\", \"apiKey\": \"free-key\", \"prints\": 2}"))
                    .hasStatusOk();
        }
        assertThat(IntStream.range(0, 6)
                        .mapToObj(i -> mvc.post()
                                .uri("/api/print")
                                .header("X-API-Key", "free-key")
                                .exchange()
                                .getResponse()
                                .getStatus()))
                .containsExactly(200, 200, 200, 200, 200, 429);
        assertThat(mvc.get().uri("/account").header("X-API-Key", "free-key"))
                .bodyText()
                .contains("\"credits\":0", "\"used\":3");
    }

    private MvcTestResult search(String apiKey) {
        return mvc.get().uri("/api/search").header("X-API-Key", apiKey).exchange();
    }

    private MvcTestResult changeContract(String limits) {
        return mvc.put()
                .uri("/contracts/free-key")
                .contentType(APPLICATION_JSON)
                .content("{\"limits\": \"" + limits + "\"}")
                .exchange();
    }

    private MvcTestResult signIn(String email, String password) {
        return mvc.post()
                .uri("/api/session")
                .contentType(APPLICATION_JSON)
                .content("{\"email\": \"" + email + "\", \"password\": \"" + password + "\"}")
                .exchange();
    }

    private MvcTestResult login(String password) {
        return mvc.post()
                .uri("/login")
                .param("username", "demo")
                .param("password", password)
                .exchange();
    }

    private MvcTestResult ask(String question) {
        return mvc.post()
                .uri("/api/question")
                .header("X-API-Key", "free-key")
                .contentType(TEXT_PLAIN)
                .content(question)
                .exchange();
    }

    private MvcTestResult summarise(int maxTokens) {
        return mvc.post()
                .uri("/api/summary?maxTokens=" + maxTokens)
                .header("X-API-Key", "pro-key")
                .contentType(TEXT_PLAIN)
                .content("Call me Ishmael. Some years ago, never mind how long.")
                .exchange();
    }
}
