package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testservers.FreePort;
import dev.ratelimit.testservers.RedisServer;
import dev.ratelimit.testservers.Workspace;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Two copies of the sample, just started, on one Redis, with default settings. */
class TwoProcessesTest {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final List<Workspace> instances = new ArrayList<>();
    private static final List<Integer> ports = List.of(FreePort.reserve(), FreePort.reserve());
    private static RedisServer redis;

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        for (int port : ports) {
            Workspace instance = new Workspace();
            instances.add(instance);
            instance.start(List.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:TieredStopAtLevel=1",
                    "-cp",
                    System.getProperty("java.class.path"),
                    BookshopApplication.class.getName(),
                    "--server.port=" + port,
                    "--ratelimit.redis.url=" + redis.url()));
        }
        // By the log, so that no request warms them up.
        instances.forEach(instance -> await().atMost(Duration.ofMinutes(2))
                .untilAsserted(() -> assertThat(instance.output()).contains("Started BookshopApplication")));
    }

    @AfterAll
    static void stop() {
        instances.forEach(Workspace::close);
        redis.close();
    }

    @Test
    void togetherTheyAdmitExactlyTheLimitAndRunExactlyThreeReports() {
        assertThat(atOnce(200, "/api/suggestion")).isEqualTo(Map.of(200, 5L, 429, 195L));
        assertThat(atOnce(10, "/api/report")).isEqualTo(Map.of(200, 3L, 429, 7L));
    }

    private static Map<Integer, Long> atOnce(int requests, String path) {
        var responses = IntStream.range(0, requests)
                .mapToObj(i -> HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + ports.get(i % 2) + path))
                        .build())
                .map(request -> HTTP.sendAsync(request, HttpResponse.BodyHandlers.discarding()))
                .toList();
        return responses.stream()
                .collect(Collectors.groupingBy(each -> each.join().statusCode(), Collectors.counting()));
    }
}
