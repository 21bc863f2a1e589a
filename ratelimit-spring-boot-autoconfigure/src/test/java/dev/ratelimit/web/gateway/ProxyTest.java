package dev.ratelimit.web.gateway;

import static dev.ratelimit.support.TestApp.header;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.RefusalCustomizer;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.Link;
import dev.ratelimit.testservers.Workspace;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.Bean;

/** The documented configurations, in front of a back end that records what reaches it. */
@ParameterizedClass
@EnumSource
class ProxyTest {

    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static TestApp service;

    @Parameter
    Proxy proxy;

    private final List<String> reached = new CopyOnWriteArrayList<>();
    private final Workspace workspace = new Workspace();
    private HttpServer backEnd;
    private Link link;
    private int port;

    static class Maintenance {
        @Bean
        RefusalCustomizer maintenance() {
            return (refusal, decision) -> decision.policy().equals("custom")
                    ? refusal.withStatus(503).withBody("text/plain", "Fermé\n$host")
                    : refusal;
        }
    }

    @BeforeAll
    static void startService() {
        service = TestApp.of(Maintenance.class)
                .with("ratelimit.gateway.enabled=true", "ratelimit.trusted-proxies=127.0.0.1")
                .with("ratelimit.gateway.user-header=X-Authenticated-User")
                .with("server.max-http-request-header-size=64KB")
                .policy("api", "paths=/api/**", "key=ip", "limit=2/h")
                .policy("users", "paths=/users", "key=user", "on-missing-key=reject", "limit=1000/h")
                .policy("shut", "paths=/shut", "limit=0/h")
                .policy("custom", "paths=/custom", "limit=0/h")
                .policy("keyed", "paths=/keyed", "key=apiKey", "on-missing-key=reject", "limit=1000/h")
                .start();
        // A first request can be slower than the proxies wait.
        service.get("/ratelimit/check/shut");
    }

    @AfterAll
    static void stopService() {
        service.close();
    }

    @BeforeEach
    void startProxy() throws IOException {
        backEnd = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
        backEnd.createContext("/", exchange -> {
            try (exchange) {
                String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
                reached.add((exchange.getRequestMethod() + " " + exchange.getRequestURI() + " " + body).strip());
                if (!exchange.getRequestURI().getPath().equals("/crash")) {
                    exchange.sendResponseHeaders(200, -1);
                }
            }
        });
        backEnd.start();
        link = Link.to(service.port());
        port = proxy.start(workspace, link.port(), backEnd.getAddress().getPort());
        service.bean(RateLimiter.class).reset("api", "127.0.0.1");
    }

    @AfterEach
    void stopProxy() {
        workspace.close();
        link.close();
        backEnd.stop(0);
    }

    @Test
    void refusedTrafficNeverReachesTheBackEnd() throws Exception {
        HttpResponse<String> first = post("/api/a?x=1", "hello");
        post("/api/b", "again");
        HttpResponse<String> third = post("/api/c.html", "too much");

        assertThat(reached).containsExactly("POST /api/a?x=1 hello", "POST /api/b again");
        assertThat(first.statusCode()).isEqualTo(200);
        assertThat(header(first, "X-RateLimit-Remaining")).isEqualTo("1");
        assertThat(third.statusCode()).isEqualTo(429);
        assertThat(header(third, "X-RateLimit-Remaining")).isEqualTo("0");
        assertThat(header(third, "Retry-After")).matches("[0-9]+");
        assertThat(third.headers().allValues("Content-Type")).containsExactly("application/problem+json");
        assertThat(third.body()).startsWith("{").contains("\"policy\":\"api\"");
    }

    @Test
    void otherRefusalsKeepTheirStatusAndBodyAndAnUnlimitedPathHasNoHeaders() throws Exception {
        HttpResponse<String> custom = post("/custom", "");

        assertThat(custom.statusCode()).isEqualTo(503);
        assertThat(custom.body()).isEqualToNormalizingWhitespace("Fermé $host");
        assertThat(post("/keyed", "").statusCode()).isEqualTo(400);
        assertThat(post("/free", "").headers().map().keySet()).noneMatch(name -> name.contains("ratelimit"));
        assertThat(reached).containsExactly("POST /free");
    }

    @Test
    void aClientCannotNameItsOwnUserAddressOrPath() throws Exception {
        for (int i = 1; i <= 3; i++) {
            String forged = "X-Authenticated-User: user%d\r\nX-Forwarded-For: 198.51.100.%d\r\n".formatted(i, i)
                    + "X-Forwarded-Uri: /free\r\nX-Forwarded-Method: OPTIONS\r\n";
            assertThat(raw("/api/a", forged)).isEqualTo(i < 3 ? 200 : 429);
            assertThat(raw("/users", forged)).as("a request with no user").isEqualTo(400);
        }
    }

    @Test
    void aClientCannotGetThroughByRespellingThePathOrBreakingTheCheck() throws Exception {
        for (String path : List.of("//shut", "/x/../shut", "/%73hut", "/shut?{|}", "http://a.example/shut")) {
            assertThat(raw(path, "")).as(path).isEqualTo(429);
        }
        assertThat(raw("/shut", "Connection: X-Forwarded-Uri, X-Forwarded-Method\r\n"))
                .isEqualTo(429);
        assertThat(raw("/shut", padding(4, 7_000))).isEqualTo(429);
        assertThat(raw("/shut", padding(150, 1))).isGreaterThanOrEqualTo(400);
        assertThat(raw("/shut", padding(10, 7_000))).isGreaterThanOrEqualTo(400);
        assertThat(reached).isEmpty();
    }

    @Test
    void trafficPassesWhileTheServiceIsStoppedOrFrozen() throws Exception {
        assertThat(post("/shut", "up").statusCode()).isEqualTo(429);

        link.close();
        assertThat(post("/shut?x=1", "stopped").statusCode()).isEqualTo(200);

        // As with a suspended process, the system accepts connections and nothing reads them.
        try (ServerSocket frozen = new ServerSocket(link.port(), 10, LOOPBACK)) {
            assertThat(post("/shut", "frozen").statusCode()).isEqualTo(200);
            frozen.setSoTimeout(1_000);
            frozen.accept().close();
        }
        assertThat(reached).containsExactly("POST /shut?x=1 stopped", "POST /shut frozen");
    }

    @Test
    void aRequestThatTheBackEndFailsIsNotSentAgain() throws Exception {
        assertThat(post("/crash", "").statusCode()).isEqualTo(502);
        assertThat(reached).containsExactly("POST /crash");
    }

    /** Its timeout is far below the proxies' default of a minute or more. */
    private HttpResponse<String> post(String path, String body) throws IOException, InterruptedException {
        return HTTP.send(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                        .timeout(Duration.ofSeconds(15))
                        .POST(HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    /** The status of a request that a well-behaved client would not send. */
    private int raw(String target, String headers) throws IOException {
        try (Socket socket = new Socket(LOOPBACK, port)) {
            socket.setSoTimeout(15_000);
            String request = "GET " + target + " HTTP/1.1\r\nHost: a.example\r\n" + headers + "\r\n";
            socket.getOutputStream().write(request.getBytes(UTF_8));
            String status = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
            return Integer.parseInt(status.split(" ", 3)[1]);
        }
    }

    private static String padding(int headers, int length) {
        return IntStream.range(0, headers)
                .mapToObj(i -> "X-Padding-" + i + ": " + "x".repeat(length) + "\r\n")
                .collect(Collectors.joining());
    }
}
