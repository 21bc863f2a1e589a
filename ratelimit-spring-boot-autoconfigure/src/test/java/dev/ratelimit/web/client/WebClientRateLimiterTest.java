package dev.ratelimit.web.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.client.ClientRateLimiter;
import dev.ratelimit.client.OutgoingCallRefusedException;
import dev.ratelimit.client.WebClientRateLimiter;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.support.WebClientAdapter;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpExchangeAdapter;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** An instance on Redis calls a server that answers /busy/N with a 429 and a Retry-After of N. */
class WebClientRateLimiterTest {

    private static final List<Long> arrivals = new CopyOnWriteArrayList<>();
    private static HttpServer server;
    private static TestApp app;

    interface Geocoder {
        @GetExchange("/")
        String locate();
    }

    public static class Plans {
        final List<Boolean> mayBlock = new CopyOnWriteArrayList<>();

        public String of(String key) {
            mayBlock.add(Thread.currentThread().getName().startsWith("boundedElastic"));
            return "free";
        }
    }

    @ImportHttpServices(group = "geocoder", types = Geocoder.class)
    static class Beans {
        @Bean
        RestClientHttpServiceGroupConfigurer pacing(ClientRateLimiter limiter) {
            return groups -> groups.filterByName("geocoder")
                    .forEachClient(
                            (group, client) -> client.baseUrl(url()).requestInterceptor(limiter.interceptor("group")));
        }

        @Bean
        Plans plans() {
            return new Plans();
        }
    }

    @BeforeAll
    static void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                arrivals.add(System.nanoTime());
                String path = exchange.getRequestURI().getPath();
                if (path.startsWith("/busy/")) {
                    exchange.getResponseHeaders().set("Retry-After", path.substring("/busy/".length()));
                }
                if (!path.equals("/crash")) {
                    exchange.sendResponseHeaders(path.startsWith("/busy/") ? 429 : 200, 1);
                    exchange.getResponseBody().write('x');
                }
            }
        });
        server.start();
        app = TestApp.of(Beans.class)
                .type(WebApplicationType.NONE)
                .redis(RedisServer.shared().url(), "web-client-test")
                .with("ratelimit.redis.timeout=10s", "ratelimit.max-waiters=0")
                .policy("shared", "limit=2/h")
                .policy("group", "limit=1/h")
                .policy("held", "limit=100/h")
                .policy("keyed", "limit=100/h")
                .policy("retried", "limit=2/h")
                .policy("patient", "limit=10/s", "algorithm=leaky-bucket", "max-wait=30s")
                .policy("queued", "limit=1/20s", "algorithm=leaky-bucket", "max-wait=30s")
                .policy("single", "concurrency=1", "max-wait=500ms")
                .policy("planned", "limit=9/h", "plan=@plans.of(key)", "plans.free=1/h")
                .policy("shadow", "limit=1/h", "mode=shadow")
                .policy("off", "limit=1/h", "mode=off")
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
        server.stop(0);
    }

    @BeforeEach
    void forgetArrivals() {
        arrivals.clear();
    }

    @Test
    void httpInterfacesOnEitherClientShareOneAllowance() {
        Geocoder reactive = geocoder(WebClientAdapter.create(client("shared")));
        Geocoder blocking = geocoder(RestClientAdapter.create(restClient("shared")));

        assertThat(reactive.locate() + blocking.locate()).isEqualTo("xx");

        assertThatThrownBy(reactive::locate).isInstanceOf(OutgoingCallRefusedException.class);
        assertThatThrownBy(blocking::locate).isInstanceOf(OutgoingCallRefusedException.class);
        assertThat(arrivals).hasSize(2);
    }

    @Test
    void anImportedGroupOfHttpInterfacesIsPaced() {
        Geocoder imported = app.bean(Geocoder.class);

        assertThat(imported.locate()).isEqualTo("x");
        assertThatThrownBy(imported::locate).isInstanceOf(OutgoingCallRefusedException.class);
    }

    @Test
    void aTooManyRequestsAnswerHoldsBackBothKindsOfClient() {
        assertThat(call("held", "/busy/600").block()).isEqualTo(429);

        assertThat(refusal("held").retryAfter().orElseThrow()).isBetween(Duration.ofMinutes(9), Duration.ofMinutes(10));
        assertThatThrownBy(() -> restClient("held").get().retrieve().toBodilessEntity())
                .isInstanceOf(OutgoingCallRefusedException.class);
        assertThat(arrivals).hasSize(1);
    }

    @Test
    void aHoldIsForItsOwnKey() {
        WebClient byPath = WebClient.builder()
                .baseUrl(url())
                .filter(app.bean(WebClientRateLimiter.class)
                        .filter("keyed", request -> request.url().getPath()))
                .build();
        status(byPath, "/busy/600").block();

        assertThatThrownBy(status(byPath, "/busy/600")::block).isInstanceOf(OutgoingCallRefusedException.class);
        assertThat(status(byPath, "/elsewhere").block()).isEqualTo(200);
    }

    @Test
    void callsWaitOutAHoldWithoutAThreadAndThenLeaveOneByOne() {
        long start = System.nanoTime();
        call("patient", "/busy/1").block();

        // No thread may wait here: max-waiters is 0.
        List<Integer> statuses = Flux.range(0, 6)
                .flatMap(each -> call("patient", "/"))
                .subscribeOn(Schedulers.single())
                .collectList()
                .block();

        assertThat(statuses).hasSize(6).containsOnly(200);
        assertThat(Duration.ofNanos(arrivals.get(6) - start)).isGreaterThanOrEqualTo(Duration.ofMillis(1_490));
    }

    @Test
    void eachSubscriptionIsACall() {
        Mono<Integer> call = call("retried", "/");
        assertThat(arrivals).isEmpty();

        assertThatThrownBy(call.repeat(2)::blockLast).isInstanceOf(OutgoingCallRefusedException.class);
        assertThat(arrivals).hasSize(2);
    }

    @Test
    void aCallThatIsCancelledWhileItWaitsGivesItsTurnBack() {
        RateLimiter limiter = app.bean(RateLimiter.class);
        call("queued", "/").block();
        Disposable waiting = call("queued", "/").subscribe();
        await().until(() -> !limiter.peek("queued", "global").allowed());

        waiting.dispose();

        await().atMost(Duration.ofSeconds(5))
                .until(() -> limiter.peek("queued", "global").allowed());
        assertThat(arrivals).hasSize(1);
    }

    @Test
    void aSlotIsKeptUntilTheBodyEndsOrTheCallFails() {
        Flux<String> unread = client("single")
                .get()
                .retrieve()
                .toEntityFlux(String.class)
                .block()
                .getBody();
        assertThat(refusal("single").limit()).isEqualTo(1);
        unread.blockLast();

        assertThatThrownBy(call("single", "/crash")::block).isInstanceOf(WebClientRequestException.class);
        assertThat(call("single", "/").repeat(2).collectList().block()).containsExactly(200, 200, 200);
    }

    @Test
    void aPlanThatCallsABeanRunsWhereItMayBlock() {
        call("planned", "/").subscribeOn(Schedulers.parallel()).block();

        assertThat(refusal("planned").limit()).isEqualTo(1);
        assertThat(app.bean(Plans.class).mayBlock).containsExactly(true, true);
    }

    @Test
    void aPolicyThatIsNotEnforcedStopsNothing() {
        for (String policy : List.of("shadow", "off")) {
            assertThat(call(policy, "/busy/600").block()).isEqualTo(429);
            assertThat(call(policy, "/").block()).isEqualTo(200);
        }
    }

    @Test
    void anUnknownPolicyIsRefusedBeforeAnyCallUnlessLimitingIsOff() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client("missing"))
                .withMessageContaining("ratelimit.policies.missing");
        new ApplicationContextRunner()
                .withConfiguration(
                        AutoConfigurations.of(RateLimitAutoConfiguration.class, RateLimitClientAutoConfiguration.class))
                .withPropertyValues("ratelimit.enabled=false")
                .run(context -> {
                    WebClient unlimited = WebClient.builder()
                            .baseUrl(url())
                            .filter(context.getBean(WebClientRateLimiter.class).filter("missing"))
                            .build();
                    assertThat(status(unlimited, "/").block()).isEqualTo(200);
                });
    }

    private static Geocoder geocoder(HttpExchangeAdapter adapter) {
        return HttpServiceProxyFactory.builderFor(adapter).build().createClient(Geocoder.class);
    }

    private static Decision refusal(String policy) {
        return catchThrowableOfType(OutgoingCallRefusedException.class, call(policy, "/")::block)
                .getDecision();
    }

    private static Mono<Integer> call(String policy, String path) {
        return status(client(policy), path);
    }

    private static Mono<Integer> status(WebClient client, String path) {
        return client.get()
                .uri(path)
                .exchangeToMono(response -> Mono.just(response.statusCode().value()));
    }

    private static WebClient client(String policy) {
        return WebClient.builder()
                .baseUrl(url())
                .filter(app.bean(WebClientRateLimiter.class).filter(policy))
                .build();
    }

    private static RestClient restClient(String policy) {
        return RestClient.builder()
                .baseUrl(url())
                .requestInterceptor(app.bean(ClientRateLimiter.class).interceptor(policy))
                .build();
    }

    private static String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }
}
