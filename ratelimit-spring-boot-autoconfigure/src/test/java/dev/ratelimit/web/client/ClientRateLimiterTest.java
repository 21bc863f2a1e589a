package dev.ratelimit.web.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.client.ClientRateLimiter;
import dev.ratelimit.client.OutgoingCallRefusedException;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Two instances on one Redis call a server that answers /busy/N with a 429 and a Retry-After of N. */
class ClientRateLimiterTest {

    private static final int TOGETHER = 6;
    private static final List<Long> arrivals = new CopyOnWriteArrayList<>();
    private static final CyclicBarrier together = new CyclicBarrier(TOGETHER);
    private static final ExecutorService threads = Executors.newCachedThreadPool();

    private static final OwnLimit ownLimit = new OwnLimit();
    private static HttpServer server;
    private static TestApp one;
    private static TestApp other;

    @BeforeAll
    static void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(threads);
        server.createContext("/", exchange -> {
            try (exchange) {
                arrivals.add(System.nanoTime());
                String path = exchange.getRequestURI().getPath();
                if (path.startsWith("/busy/")) {
                    exchange.getResponseHeaders().set("Retry-After", path.substring("/busy/".length()));
                }
                if (path.equals("/limited")) {
                    exchange.sendResponseHeaders(ownLimit.admits(exchange.getResponseHeaders()) ? 200 : 429, -1);
                    return;
                }
                if (path.startsWith("/answer/")) {
                    String[] parts = path.split("/", -1);
                    exchange.getResponseHeaders().set(parts[3], parts[4]);
                    exchange.sendResponseHeaders(Integer.parseInt(parts[2]), -1);
                    return;
                }
                if (exchange.getRequestURI().getQuery() != null) {
                    together.await(30, TimeUnit.SECONDS);
                }
                if (!path.equals("/crash")) {
                    exchange.sendResponseHeaders(path.startsWith("/busy/") ? 429 : 200, -1);
                }
            } catch (Exception e) {
                throw new IOException(e);
            }
        });
        server.start();
        one = instance();
        other = instance();
    }

    private static TestApp instance() {
        return TestApp.of()
                .type(WebApplicationType.NONE)
                .redis(RedisServer.shared().url(), "client-test")
                .with("ratelimit.redis.timeout=10s")
                .policy("shared", "limit=2/h")
                .policy("paced", "limit=10/s", "algorithm=leaky-bucket", "max-wait=30s")
                .policy("patient", "limit=10/s", "algorithm=leaky-bucket", "max-wait=30s")
                .policy("queued", "limit=1/3s", "algorithm=leaky-bucket", "max-wait=30s")
                .policy("held", "limit=100/h")
                .policy("untold", "limit=10000/s", "max-wait=30s")
                .policy("crowd", "limit=100/h")
                .policy("keyed", "limit=100/h")
                .policy("single", "concurrency=1", "max-wait=500ms")
                .policy("shadow", "limit=1/h", "mode=shadow")
                .policy("off", "limit=1/h", "mode=off")
                .start();
    }

    @AfterAll
    static void stop() {
        one.close();
        other.close();
        server.stop(0);
        threads.shutdownNow();
    }

    @BeforeEach
    void forgetArrivals() {
        arrivals.clear();
    }

    @Test
    @SuppressWarnings("removal")
    void aRestClientAndARestTemplateOnTwoInstancesShareOneAllowance() {
        RestTemplate template = new RestTemplate();
        template.getInterceptors().add(other.bean(ClientRateLimiter.class).interceptor("shared"));

        call(one, "shared", "/");
        template.getForEntity(url("/"), Void.class);

        assertThat(refusal(one, "shared").policy()).isEqualTo("shared");
        assertThatThrownBy(() -> template.getForEntity(url("/"), Void.class))
                .isInstanceOf(RateLimitExceededException.class);
        assertThat(arrivals).hasSize(2);
    }

    @Test
    void callsMadeAtOnceAreSpacedOut() {
        long start = System.nanoTime();

        assertThat(atOnce("paced", "/")).containsOnly(200);

        assertThat(lastArrivalAfter(start)).isGreaterThanOrEqualTo(Duration.ofMillis(490));
    }

    @Test
    void aTooManyRequestsAnswerHoldsBackEveryInstance() {
        assertThat(call(one, "held", "/busy/600")).isEqualTo(429);

        assertThat(refusal(other, "held").retryAfter().orElseThrow())
                .isBetween(Duration.ofMinutes(9), Duration.ofMinutes(10));
        assertThat(arrivals).hasSize(1);
    }

    @Test
    void callsWaitOutAHoldThatFitsInMaxWaitAndThenLeaveOneByOne() {
        long start = System.nanoTime();
        call(one, "patient", "/busy/1");

        assertThat(atOnce("patient", "/")).containsOnly(200);

        assertThat(lastArrivalAfter(start)).isGreaterThanOrEqualTo(Duration.ofMillis(1_490));
    }

    @Test
    void aCallThatWasWaitingForItsTurnIsHeldBackToo() {
        RestClient ahead = client(one.bean(ClientRateLimiter.class).interceptor("queued"));
        CompletableFuture<Decision> behind = new CompletableFuture<>();
        ClientHttpRequestInterceptor queueAnother = (request, body, execution) -> {
            RateLimiter limiter = one.bean(RateLimiter.class);
            Instant drained = limiter.peek("queued", "global").resetAt();
            var unused = behind.completeAsync(() -> refusal(other, "queued"), threads);
            await().until(() -> limiter.peek("queued", "global").resetAt().isAfter(drained));
            return execution.execute(request, body);
        };

        status(ahead.mutate().requestInterceptor(queueAnother).build(), "/busy/600");

        assertThat(behind.join().retryAfter().orElseThrow()).isGreaterThan(Duration.ofMinutes(9));
        assertThat(arrivals).hasSize(1);
    }

    @Test
    void holdsFromCallsInFlightTogetherDoNotAddUp() {
        assertThat(atOnce("crowd", "/busy/100?together")).containsOnly(429);

        assertThat(refusal(one, "crowd").retryAfter().orElseThrow())
                .isBetween(Duration.ofSeconds(60), Duration.ofSeconds(130));
    }

    @ParameterizedTest
    @CsvSource({
        "429/retry-after-ms/600000, true",
        "503/Retry-After/600, true",
        "503/Server/any, false",
        "200/Retry-After/600, false"
    })
    void anAnswerThatAsksForAPauseGetsOne(String answer, boolean held) {
        ClientHttpRequestInterceptor ownKey = one.bean(ClientRateLimiter.class).interceptor("keyed", request -> answer);
        status(client(ownKey), "/answer/" + answer);

        assertThat(catchThrowable(() -> status(client(ownKey), "/")) instanceof OutgoingCallRefusedException)
                .isEqualTo(held);
    }

    @Test
    void aLimitThatOnlyTheAnswersTellOfIsUsedUpAndSeldomExceeded() {
        int each = 5 * OwnLimit.COUNT / TOGETHER;
        List<Integer> statuses = IntStream.range(0, TOGETHER)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> Stream.generate(() -> call(i % 2 == 0 ? one : other, "untold", "/limited"))
                                .limit(each)
                                .toList(),
                        threads))
                .toList()
                .stream()
                .flatMap(calls -> calls.join().stream())
                .toList();

        assertThat(Collections.frequency(statuses, 429)).isLessThan(statuses.size() / 50);
        assertThat(ownLimit.admittedInEachWindow().subList(0, 4))
                .allMatch(admitted -> admitted >= 0.9 * OwnLimit.COUNT);
    }

    @Test
    void aCallMakesOneRoundTripToRedis() {
        try (RedisServer redis = RedisServer.start();
                TestApp app = TestApp.of()
                        .type(WebApplicationType.NONE)
                        .redis(redis.url(), "trips")
                        .with("ratelimit.redis.timeout=10s")
                        .policy("roomy", "limit=1000/h", "max-wait=5s")
                        .start()) {
            call(app, "roomy", "/");
            long before = redis.scriptCalls();

            IntStream.range(0, 100).forEach(i -> call(app, "roomy", "/"));

            // The instance's own upkeep runs a few.
            assertThat(redis.scriptCalls() - before).isBetween(100L, 130L);
        }
    }

    @Test
    void aHoldIsForItsOwnKey() {
        ClientHttpRequestInterceptor byPath = one.bean(ClientRateLimiter.class)
                .interceptor("keyed", request -> request.getURI().getPath());
        status(client(byPath), "/busy/600");

        assertThatThrownBy(() -> status(client(byPath), "/busy/600")).isInstanceOf(RateLimitExceededException.class);
        assertThat(status(client(byPath), "/elsewhere")).isEqualTo(200);
    }

    @Test
    void aSlotIsKeptUntilTheResponseIsClosedOrTheCallFails() {
        RestClient client = client(one.bean(ClientRateLimiter.class).interceptor("single"));
        ClientHttpResponse open = client.get().uri(url("/")).exchange((request, response) -> response, false);
        assertThat(refusal(other, "single").limit()).isEqualTo(1);

        open.close();
        assertThatThrownBy(() -> call(one, "single", "/crash")).isInstanceOf(ResourceAccessException.class);
        assertThat(call(one, "single", "/")).isEqualTo(200);
    }

    @Test
    void aPolicyThatIsNotEnforcedStopsNothing() {
        for (String policy : List.of("shadow", "off")) {
            assertThat(call(one, policy, "/busy/600")).isEqualTo(429);
            assertThat(call(one, policy, "/")).isEqualTo(200);
        }
    }

    @Test
    void anUnknownPolicyIsRefusedBeforeAnyCall() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> one.bean(ClientRateLimiter.class).interceptor("missing"))
                .withMessageContaining("ratelimit.policies.missing");
    }

    private static Duration lastArrivalAfter(long start) {
        return Duration.ofNanos(arrivals.get(arrivals.size() - 1) - start);
    }

    private static List<Integer> atOnce(String policy, String path) {
        List<CompletableFuture<Integer>> calls = IntStream.range(0, TOGETHER)
                .mapToObj(i ->
                        CompletableFuture.supplyAsync(() -> call(i % 2 == 0 ? one : other, policy, path), threads))
                .toList();
        return calls.stream().map(CompletableFuture::join).toList();
    }

    private static Decision refusal(TestApp app, String policy) {
        return catchThrowableOfType(RateLimitExceededException.class, () -> call(app, policy, "/"))
                .getDecision();
    }

    private static int call(TestApp app, String policy, String path) {
        return status(client(app.bean(ClientRateLimiter.class).interceptor(policy)), path);
    }

    private static RestClient client(ClientHttpRequestInterceptor interceptor) {
        return RestClient.builder()
                .requestFactory(new SimpleClientHttpRequestFactory())
                .requestInterceptor(interceptor)
                .build();
    }

    private static int status(RestClient client, String path) {
        return client.get()
                .uri(url(path))
                .exchange((request, response) -> response.getStatusCode().value());
    }

    private static String url(String path) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + path;
    }
}
