package dev.ratelimit.cloudgateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testservers.RedisServer;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.http.MediaType;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.web.reactive.server.WebTestClient;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class GatewayRoutesTest {

    private static final List<String> reached = new CopyOnWriteArrayList<>();

    /** It echoes the body, and never finishes a report. */
    private static final DisposableServer backend = HttpServer.create()
            .host("127.0.0.1")
            .handle((request, response) -> {
                reached.add(request.uri());
                return request.uri().equals("/reports")
                        ? Mono.never()
                        : response.sendString(request.receive().aggregate().asString());
            })
            .bindNow();

    private final String url;
    private final WebTestClient client;
    private final RateLimiter limiter;

    @Autowired
    GatewayRoutesTest(@Value("${local.server.port}") int port, RateLimiter limiter) {
        this.url = "http://127.0.0.1:" + port;
        this.client = WebTestClient.bindToServer()
                .baseUrl(url)
                .responseTimeout(Duration.ofSeconds(30))
                .build();
        this.limiter = limiter;
    }

    @DynamicPropertySource
    static void servers(DynamicPropertyRegistry properties) {
        String prefix = UUID.randomUUID().toString();
        properties.add("backend", () -> "http://127.0.0.1:" + backend.port());
        properties.add("ratelimit.redis.url", RedisServer.shared()::url);
        properties.add("ratelimit.redis.key-prefix", () -> prefix);
    }

    @AfterAll
    static void stop() {
        backend.disposeNow();
    }

    private WebTestClient.ResponseSpec get(String path) {
        return client.get().uri(path).exchange();
    }

    @Test
    void aRefusedRequestNeverReachesTheBackEnd() {
        get("/api/books").expectStatus().isOk().expectHeader().valueEquals("X-RateLimit-Remaining", "1");
        get("/api/books").expectStatus().isOk();
        get("/api/books").expectStatus().isEqualTo(429).expectHeader().exists("Retry-After");

        assertThat(reached).filteredOn("/books"::equals).hasSize(2);
    }

    @Test
    void aPathIsChargedHoweverTheBackEndMightReadIt() {
        for (String path : List.of("/api/x/../browser", "/api/browser/", "/api/x/%2e%2e/browser")) {
            client.get().uri(URI.create(url + path)).exchange().expectStatus().isEqualTo(429);
        }
    }

    @Test
    void routeAndPathVariableComeFromThePathPredicate() {
        get("/shops/a/1").expectStatus().isOk();
        get("/shops/a/2").expectStatus().isEqualTo(429);
        get("/shops/b/1").expectStatus().isOk();
    }

    @Test
    void aFormThatGivesTheKeyIsStillForwarded() {
        logIn("ann").expectBody(String.class).isEqualTo("name=ann");
        logIn("ann").expectStatus().isEqualTo(429);
        logIn("bob").expectStatus().isOk();
    }

    private WebTestClient.ResponseSpec logIn(String name) {
        return client.post()
                .uri("/api/login")
                .contentType(MediaType.APPLICATION_FORM_URLENCODED)
                .bodyValue("name=" + name)
                .exchange();
    }

    @Test
    void aRefusalCarriesTheGatewaysCorsHeaders() {
        client.get()
                .uri("/api/browser")
                .header("Origin", "https://shop.example")
                .exchange()
                .expectStatus()
                .isEqualTo(429)
                .expectHeader()
                .valueEquals("Access-Control-Allow-Origin", "https://shop.example");
    }

    @Test
    void aSlotIsHeldWhileTheBackEndWorksAndFreedWhenTheClientLeaves() {
        Disposable running = HttpClient.newConnection()
                .get()
                .uri(url + "/api/reports")
                .response()
                .subscribe();
        await().until(() -> reached.contains("/reports"));
        get("/api/reports").expectStatus().isEqualTo(429);

        running.dispose();
        await().until(() -> limiter.peek("reports", null).remaining() == 1);
    }

    @SpringBootConfiguration
    @EnableAutoConfiguration
    static class Gateway {}
}
