package dev.ratelimit.web.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.RedisServer;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@EnabledForJreRange(min = JRE.JAVA_21)
class VirtualThreadsTest {

    @Test
    void requestsOnVirtualThreadsAreCountedExactlyAndCanWaitTheirTurn() {
        try (TestApp app = TestApp.of(Api.class)
                .redis(RedisServer.shared().url(), UUID.randomUUID().toString())
                .with(
                        "spring.threads.virtual.enabled=true",
                        "server.tomcat.threads.max=2",
                        "ratelimit.redis.timeout=10s")
                .policy("counted", "paths=/counted", "limit=20/h")
                .policy("paced", "paths=/paced", "limit=100/s", "algorithm=leaky-bucket", "max-wait=20s")
                .start()) {
            assertThat(app.get("/thread").body()).startsWith("VirtualThread");
            assertThat(atOnce(app, "/counted")).isEqualTo(Map.of(200, 20L, 429, 40L));
            assertThat(atOnce(app, "/annotated")).isEqualTo(Map.of(200, 10L, 429, 50L));
            assertThat(atOnce(app, "/paced")).isEqualTo(Map.of(200, 60L));
        }
    }

    private static Map<Integer, Long> atOnce(TestApp app, String path) {
        return IntStream.range(0, 60).mapToObj(i -> app.sendAsync("GET", path, null)).toList().stream()
                .collect(Collectors.groupingBy(each -> each.join().statusCode(), Collectors.counting()));
    }

    @RestController
    static class Api {

        @GetMapping({"/thread", "/counted", "/paced"})
        String thread() {
            return Thread.currentThread().toString();
        }

        @RateLimited(limit = "10/h")
        @GetMapping("/annotated")
        Callable<String> annotated() {
            return () -> "ok";
        }
    }
}
