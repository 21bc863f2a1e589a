package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.DocumentContext;
import dev.ratelimit.LimitProvider;
import dev.ratelimit.Limits;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.Link;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;

class FleetTest {

    private static EndpointClient start(String url, String name, String... settings) {
        return EndpointClient.start(TestApp.of(Contracts.class)
                .redis(url, "shop")
                .with("spring.application.name=" + name, "ratelimit.redis.timeout=2s", "ratelimit.admin.enabled=true")
                .with(settings)
                .policy("users", "key=user", "limit=2/h")
                .policy("keys", "key=apiKey", "limit=2/h")
                .policy("tenants", "key=apiKey", "show-key=true", "limit=2/h", "plan=key", "plans.acme=50/h"));
    }

    @Test
    void anyInstanceGivesTheTotalsAndNamesACallerThatOnlyAnotherRefused() {
        try (RedisServer redis = RedisServer.start();
                EndpointClient a = start(redis.url(), "a");
                EndpointClient b = start(redis.url(), "b")) {
            try (EndpointClient c = start(redis.url(), "c")) {
                a.admitted(1, "users", "quiet");
                b.admitted(2, "users", "steady");
                c.admitted(40, "users", "abuser");
                c.admitted(5, "keys", "a-very-secret-api-key-1234");
                c.admitted(5, "tenants", "acme");
                await().until(() -> redis.commands().hlen("shop:rl1:{fleet}") == 3);
                assertThat(redis.commands().exists("shop:rl1:{fleet}:figures"))
                        .as("while nobody is looking")
                        .isZero();

                for (EndpointClient asked : List.of(a, b, c)) {
                    DocumentContext overview = asked.read("");
                    assertThat(overview.<List<String>>read("fleet.instances[*].name"))
                            .map(name -> name.charAt(0))
                            .containsExactly('a', 'b', 'c');
                    assertThat(overview.<List<Map<String, Object>>>read("policies[?(@.name == 'users')].fleet")
                                    .get(0))
                            .containsAllEntriesOf(Map.of("instances", 3, "allowed", 5, "refused", 38));
                    assertThat(asked.read("/users").<List<String>>read("fleet.mostRefused[*].key"))
                            .containsExactly("abuser");
                }
                assertThat(a.read("/users").<Integer>read("thisInstance.allowed"))
                        .isEqualTo(1);
                assertThat(a.read("/keys").<List<String>>read("fleet.mostRefused[*].key"))
                        .containsExactly("••••");
                assertThat(a.read("/tenants?key=" + a.read("/tenants").read("fleet.busiest[0].id"))
                                .<Integer>read("limits[0].remaining"))
                        .as("under its own plan")
                        .isEqualTo(45);
                assertThat(redis.commands().hvals("shop:rl1:{fleet}:figures"))
                        .map(text -> Snapshot.decode(text).toString())
                        .anyMatch(text -> text.contains("acme"))
                        .noneMatch(text -> text.contains("secret"));
            }
            await().untilAsserted(() ->
                    assertThat(a.read("").<List<Object>>read("fleet.instances")).hasSize(2));

            redis.kill();
            await().untilAsserted(() -> assertThat(a.read("").jsonString()).contains("this instance's figures alone"));
            assertThat(a.read("/users").<Integer>read("fleet.allowed")).isEqualTo(1);
        }
    }

    @Test
    void peaksAreOfTheUsageOnAllInstancesAndCountEachCallerOnce() {
        String[] measured = {"ratelimit.policies.new.limit=unlimited/h", "ratelimit.policies.new.mode=shadow"};
        try (RedisServer redis = RedisServer.start();
                EndpointClient a = start(redis.url(), "a", measured);
                EndpointClient b = start(redis.url(), "b", measured)) {
            for (int caller = 1; caller <= 10; caller++) {
                a.admitted(caller, "new", "caller" + caller);
                b.admitted(2 * caller, "new", "caller" + caller);
            }

            await().untilAsserted(() -> assertThat(a.read("/new").<Map<String, Object>>read("fleet.peaks[0]"))
                    .containsAllEntriesOf(Map.of("period", "h", "callers", 10, "p50", 15, "max", 30)));
            assertThat(b.read("/new").<List<Integer>>read("fleet.peaks[0].above[?(@.count == 20)].callers"))
                    .containsExactly(4);
        }
    }

    @Test
    void anInstanceThatIsCutOffIsListedAsDegraded() {
        try (RedisServer redis = RedisServer.start();
                Link link = Link.to(redis.port());
                EndpointClient a = start(redis.url(), "a");
                EndpointClient b = start(link.url(), "b")) {
            await().until(() -> b.read("").<List<Object>>read("fleet.instances").size() == 2);

            link.close();

            await().atMost(Duration.ofSeconds(20))
                    .untilAsserted(() -> assertThat(a.read("").<List<Boolean>>read("fleet.instances[*].degraded"))
                            .containsExactly(false, true));
            assertThat(a.read("").<String>read("fleet.note")).contains("leave out 1");
        }
    }

    @Test
    void anInstanceWithAnotherSecretIsPointedOut() {
        try (RedisServer redis = RedisServer.start();
                EndpointClient a = start(redis.url(), "a", "ratelimit.key-secret=correct horse battery staple");
                EndpointClient b = start(redis.url(), "b")) {
            for (EndpointClient asked : List.of(a, b)) {
                await().untilAsserted(
                                () -> assertThat(asked.read("").jsonString()).contains("The key-secret of 1 of"));
            }
        }
    }

    @Test
    void anIdIsNotResetByAnInstanceThatCannotAskTheProviderAboutIt() {
        String[] provided = {"ratelimit.policies.keys.provider=contracts"};
        try (RedisServer redis = RedisServer.start();
                EndpointClient a = start(redis.url(), "a", provided);
                EndpointClient b = start(redis.url(), "b", provided)) {
            assertThat(a.admitted(5, "keys", "secret")).isEqualTo(3);
            String reset = "{'key': '" + a.read("/keys?key=secret").read("id") + "', 'reset': true}";

            assertThat(b.post("keys", reset).body()).contains("Give the key itself");
            a.change("keys", reset);

            assertThat(a.admitted(5, "keys", "secret")).isEqualTo(3);
        }
    }

    static class Contracts {

        @Bean
        LimitProvider contracts() {
            return (policy, key) -> Limits.of("3/d");
        }
    }

    @Test
    void aLongPollIntervalKeepsAnIdleInstanceQuiet() {
        try (RedisServer redis = RedisServer.start();
                EndpointClient idle = start(redis.url(), "a", "ratelimit.redis.poll-interval=2m")) {
            await().until(() -> redis.commands().hlen("shop:rl1:{fleet}") == 1);
            await().pollDelay(Duration.ofMillis(600)).until(() -> true);
            long before = redis.scriptCalls();

            await().during(Duration.ofSeconds(3)).until(() -> redis.scriptCalls() == before);
            assertThat(idle.admitted(3, "users", "a")).isEqualTo(2);
        }
    }

    @Test
    void withASecretInstancesShareCountsUnderDigestsThatNoGuessMatches() {
        String secret = "ratelimit.key-secret=correct horse battery staple";
        String longKey = "k".repeat(500);
        try (RedisServer redis = RedisServer.start();
                EndpointClient a = start(redis.url(), "a", secret);
                EndpointClient b = start(redis.url(), "b", secret)) {
            for (String key : List.of("ann", longKey)) {
                assertThat(a.admitted(1, "keys", key) + b.admitted(3, "keys", key))
                        .isEqualTo(2);
                a.change("keys", "{'key': '" + key + "', 'limit': '3/h'}");
                await().until(() -> b.admitted(1, "keys", key) == 1);
                b.limiter().reset("keys", key);
                b.limiter().block("users", key, Duration.ofHours(1));
                await().until(() -> !a.limiter().peek("users", key).allowed()
                        && a.limiter().peek("keys", key).remaining() == 3);
                a.admitted(1, "keys", key);

                assertThat(redis.commands().keys("*") + "" + redis.commands().hkeys("shop:rl1:overrides")
                                + redis.commands().hkeys("shop:rl1:{bans}"))
                        .doesNotContain(Stores.key(key).toString());
            }
            assertThat(redis.commands().keys("shop:rl1:keys:*")).hasSize(2);
        }
    }
}
