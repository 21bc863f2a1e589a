package dev.ratelimit.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.support.TestApp;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * A web application whose policies {@code local}, {@code open} and {@code closed} allow 2 an hour and fail as they are
 * named, and whose policy {@code wide} allows 1,000. Each guards the path of its name.
 */
final class RedisBackedApp implements AutoCloseable {

    /** Long enough for a Redis that shares its processors with a build. */
    static final Duration DEADLINE = Duration.ofSeconds(1);

    static final Duration RECOVERY = Duration.ofSeconds(5);

    private final ApplicationThreads threads = new ApplicationThreads();
    private final TestApp app;

    RedisBackedApp(String url, String... properties) {
        TestApp.Builder builder = TestApp.of(Endpoints.class)
                .redis(url, "app")
                .with("ratelimit.redis.timeout=" + DEADLINE.toMillis() + "ms")
                .with("management.endpoint.health.show-details=always");
        for (String name : List.of("local", "open", "closed")) {
            builder.policy(name, "paths=/" + name, "key=header('Key')", "limit=2/h", "on-failure=" + name);
        }
        builder.policy("wide", "paths=/wide", "key=header('Key')", "limit=1000/h");
        app = threads.run(builder.with(properties)::start);
    }

    @RestController
    static class Endpoints {
        @GetMapping({"/local", "/open", "/closed", "/wide"})
        String answer() {
            return "ok";
        }
    }

    static ConditionFactory within(Duration most) {
        return Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .atMost(most);
    }

    static ConditionFactory eventually() {
        return within(Duration.ofSeconds(30));
    }

    HttpResponse<String> get(String policy, String key) {
        return app.get("/" + policy, "Key", key);
    }

    List<Integer> statuses(int times, String policy, String key) {
        return app.statuses(times, "/" + policy, "Key", key);
    }

    /** After one more request under {@code wide}. */
    int remaining(String key) {
        return Integer.parseInt(TestApp.header(get("wide", key), "X-RateLimit-Remaining"));
    }

    RateLimiter limiter() {
        return app.bean(RateLimiter.class);
    }

    RedisStore store() {
        return (RedisStore) app.bean(Engine.class).sharedStore();
    }

    ApplicationThreads threads() {
        return threads;
    }

    /** Why health says that it is degraded, or null. Whatever it says, it must be up. */
    String failure() {
        HttpResponse<String> health = app.get("/actuator/health");
        assertThat(health.statusCode()).isEqualTo(200);
        Map<String, Object> details = JsonPath.read(health.body(), "$.components.rateLimit.details");
        assertThat(details).containsEntry("degraded", details.containsKey("reason"));
        return (String) details.get("reason");
    }

    <T> T bean(Class<T> type) {
        return app.bean(type);
    }

    /** What health warns of. */
    List<String> warnings() {
        Map<String, Object> details =
                JsonPath.read(app.get("/actuator/health").body(), "$.components.rateLimit.details");
        return details.get("warnings") instanceof List<?> warnings
                ? warnings.stream().map(Object::toString).toList()
                : List.of();
    }

    String awaitFailure() {
        eventually().until(() -> store().status().degraded());
        return failure();
    }

    /** Every policy follows its {@code on-failure}. */
    void assertFallsBack() {
        String key = UUID.randomUUID().toString();
        assertThat(statuses(3, "local", key)).containsExactly(200, 200, 429);
        assertThat(statuses(3, "open", key)).containsExactly(200, 200, 200);
        HttpResponse<String> closed = get("closed", key);
        assertThat(closed.statusCode()).isEqualTo(503);
        assertThat(TestApp.header(closed, "Retry-After")).isEqualTo("1");
    }

    /** Only Redis lets a request under {@code closed} pass. */
    void assertShared() {
        assertThat(statuses(3, "closed", UUID.randomUUID().toString())).containsExactly(200, 200, 429);
        assertThat(failure()).isNull();
    }

    void assertRecovers() {
        within(RECOVERY).until(() -> !store().status().degraded());
        assertShared();
    }

    /** What has been logged, but for the warning that Redis lost usage. */
    List<String> log() {
        return threads.log().stream()
                .filter(line -> !line.startsWith("WARN Redis has lost usage"))
                .toList();
    }

    /** Two lines in all, and none from the client. */
    void assertLoggedOneOutage(String cause) {
        eventually().until(() -> log().size() >= 2);
        assertThat(log())
                .satisfiesExactly(
                        down -> assertThat(down)
                                .startsWith("ERROR Redis is unusable")
                                .contains(cause),
                        up -> assertThat(up).startsWith("INFO Redis is back"));
    }

    @Override
    public void close() {
        threads.run(() -> {
            app.close();
            return app;
        });
    }
}
