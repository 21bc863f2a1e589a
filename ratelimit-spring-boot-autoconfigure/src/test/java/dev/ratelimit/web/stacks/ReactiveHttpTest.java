package dev.ratelimit.web.stacks;

import static dev.ratelimit.web.stacks.Job.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ReactiveHttpTest extends HttpBehaviour {

    private static final String[] FORM = {"Content-Type", "application/x-www-form-urlencoded"};

    ReactiveHttpTest() {
        super(Stack.REACTIVE, Own.class);
    }

    @Test
    void waitingRequestsHoldNoEventLoop() {
        int many = 4 * Runtime.getRuntime().availableProcessors() + 8;
        var responses = atOnce(many, "/queue");
        job.awaitStarts(1);

        assertThat(atOnce(many, "/plain/free")).allMatch(each -> each.join().statusCode() == 200);
        assertThat(answered(responses)).isEmpty();
        job.finish();
        eventually(() -> assertThat(answered(responses)).hasSize(many).containsOnly(200));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/slots/mono", "/held/mono"})
    void aSlotIsFreedWhenTheClientCancels(String path) throws IOException {
        assertFreedByHangingUp(path);
    }

    @Test
    void aGuessWhoseClientLeavesIsNotRefunded() throws IOException {
        try (Socket unused = call("/guess?right=false")) {
            job.awaitStarts(1);
        }
        await().during(Duration.ofMillis(200)).until(() -> left("guesses") == 1);
    }

    @Test
    void aMonoStaysOnTheEventLoopAndAPlainValueLeavesIt() {
        assertThat(get("/thread/mono").body()).startsWith("reactor-http-");
        assertThat(get("/thread/value").body()).startsWith("ratelimit-worker-");
    }

    @Test
    void functionalEndpointsAreLimitedByPathAndThroughServices() {
        assertThat(statuses(3, "/own/function")).containsExactly(200, 200, 429);
        assertThat(statuses(3, "/function/mail")).containsExactly(200, 200, 429);
    }

    @Test
    void aHandlerThatWritesTheResponseItselfIsRefusedDespiteACatchAll() {
        assertThat(statuses(3, "/raw")).containsExactly(204, 204, 429);
    }

    @Test
    void aPathThatAFilterRewritesIsCharged() {
        assertThat(statuses(3, "/old")).containsExactly(200, 200, 429);
    }

    @Test
    void aFormThatWasReadForItsKeyReachesTheHandlerWhole() {
        assertThat(app.send("PUT", "/form", "email=cy&a=%20b", FORM).body()).isEqualTo("email=cy&a=%20b");
    }

    @Test
    void aQueryCannotGiveAFormAFreshKey() {
        assertThat(IntStream.range(0, 3)
                        .map(n -> app.send("POST", "/form?email=" + n, "email=di", FORM)
                                .statusCode()))
                .containsOnly(400);
        assertThat(app.send("POST", "/form?email=di", "email=di", FORM).statusCode())
                .isEqualTo(200);
    }

    @Test
    void aFormTooLargeToReadIsRefused() {
        assertThat(app.send("POST", "/form", "email=" + "e".repeat(256 * 1024), FORM)
                        .statusCode())
                .isEqualTo(413);
    }

    @Test
    void aSlotIsKeptWhileAThreadWorksForARequestThatTimedOut() {
        assertThat(app.get("/held/value", Shop.KEY, job.name, "X-Deadline", "yes")
                        .statusCode())
                .isEqualTo(500);
        await().during(Duration.ofMillis(200)).until(() -> left("slots") == 0);

        job.finish();
        awaitLeft("slots", 1);
    }

    @Test
    void limitsApplyToAWebTestClientWithNoServer() {
        WebTestClient client =
                WebTestClient.bindToApplicationContext(app.context()).build();

        assertThat(Stream.of("value", "mono", "value")
                        .map(kind -> client.get()
                                .uri("/both/" + kind)
                                .header(Shop.KEY, job.name)
                                .exchange()
                                .returnResult(String.class)
                                .getStatus()
                                .value()))
                .containsExactly(200, 200, 429);
    }

    @RestController
    static class Own {

        @RateLimited("named")
        @GetMapping("/thread/mono")
        Mono<String> mono() {
            return Mono.just(Thread.currentThread().getName());
        }

        @RateLimited("named")
        @GetMapping("/thread/value")
        String value() {
            return Thread.currentThread().getName();
        }

        @RateLimited("named")
        @GetMapping("/raw")
        Mono<Void> raw(ServerHttpResponse response) {
            response.setStatusCode(HttpStatus.NO_CONTENT);
            return response.setComplete();
        }

        @PutMapping("/form")
        Flux<DataBuffer> echo(ServerHttpRequest request) {
            return request.getBody();
        }

        @ExceptionHandler
        ResponseEntity<String> any(Throwable failure) {
            return ResponseEntity.status(500).body("caught");
        }

        @Bean
        static RouterFunction<ServerResponse> functions(Shop.Mailer mailer) {
            return RouterFunctions.route()
                    .GET("/own/function", request -> ServerResponse.ok().build())
                    .GET(
                            "/function/mail",
                            request -> mailer.send("someone")
                                    .then(ServerResponse.ok().build()))
                    .build();
        }

        /** Gives up on a request as soon as its work has started. */
        @Bean
        @Order(0)
        static WebFilter deadline() {
            return (exchange, chain) -> {
                HttpHeaders headers = exchange.getRequest().getHeaders();
                return headers.getFirst("X-Deadline") == null
                        ? chain.filter(exchange)
                        : chain.filter(exchange)
                                .timeout(Flux.interval(Duration.ofMillis(10))
                                        .filter(tick -> Job.hasStarted(headers.getFirst(Shop.KEY))));
            };
        }

        @Bean
        @Order(0)
        static WebFilter rewrite() {
            return (exchange, chain) -> chain.filter(
                    exchange.getRequest().getPath().value().equals("/old")
                            ? exchange.mutate()
                                    .request(request -> request.path("/plain/filter"))
                                    .build()
                            : exchange);
        }
    }
}
