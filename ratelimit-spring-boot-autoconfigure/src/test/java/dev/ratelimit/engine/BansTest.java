package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.SystemTicker;
import dev.ratelimit.store.ThreadScheduler;
import dev.ratelimit.store.redis.CallCounts;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.sync.Poller;
import dev.ratelimit.testservers.RedisCluster;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.event.EventListener;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class BansTest {

    @Nested
    class InMemory extends Behaviour {

        @Override
        TestApp.Builder store(TestApp.Builder application) {
            return application;
        }

        @Test
        void offencesEscalateAndAreForgivenADayAfterTheLastBan() {
            SystemTicker clock = (SystemTicker) app.bean(Engine.class).ticker();
            List<Long> hours = new ArrayList<>();
            for (int wait : List.of(1, 6, 24, 24 + 25, 1)) {
                hours.add(Math.round(offend("login").retryAfter().orElseThrow().toMinutes() / 60.0));
                clock.advance(Duration.ofMinutes(30));
                assertThat(limiter.tryAcquire("login", key).allowed())
                        .as("its allowance is back, and it is still banned")
                        .isFalse();
                clock.advance(Duration.ofHours(wait).minusMinutes(29));
            }

            assertThat(hours).containsExactly(1L, 6L, 24L, 24L, 1L);
        }
    }

    @Nested
    class OnOneRedis extends Shared {

        @Override
        String url() {
            return RedisServer.shared().url();
        }
    }

    @Nested
    class OnACluster extends Shared {

        private final RedisCluster cluster = RedisCluster.start();

        @Override
        String url() {
            return cluster.url();
        }

        @AfterAll
        void stopCluster() {
            cluster.close();
        }
    }

    abstract static class Shared extends Behaviour {

        private final String prefix = UUID.randomUUID().toString();
        private TestApp other;
        private RateLimiter elsewhere;

        abstract String url();

        @Override
        TestApp.Builder store(TestApp.Builder application) {
            return application.redis(url(), prefix).with("ratelimit.redis.timeout=10s");
        }

        @BeforeAll
        void startOther() {
            other = application().type(WebApplicationType.NONE).start();
            elsewhere = other.bean(RateLimiter.class);
        }

        @AfterAll
        void stopOther() {
            other.close();
        }

        @Test
        void anotherInstanceFindsTheBanInItsDecisionBeforeItHasBeenTold() {
            // Holding its lock keeps that instance from polling.
            synchronized (other.bean(Poller.class)) {
                offend("login");
                await().until(() -> !bansOf(key).isEmpty());

                assertThat(elsewhere.tryAcquire("login", key).retryAfter().orElseThrow())
                        .isGreaterThan(Duration.ofMinutes(59));
            }
        }

        @Test
        void onlyOneOfTwoInstancesThatBanAKeyInTheSameMicrosecondHasMadeTheBan() {
            BanList here = app.bean(Engine.class).bans().list();
            BanList there = other.bean(Engine.class).bans().list();
            Ban.Id id =
                    new Ban.Id("login", ClientKey.of(ClientKey.Kind.TEXT, key).digest());
            Ban ban = Ban.after(null, List.of(Duration.ofSeconds(30)), 0, here.now());
            List<Ban> made = new CopyOnWriteArrayList<>();
            BanChange first = new BanChange(id, ban.at(), last -> last == null ? ban : null, made::add);
            BanChange second = new BanChange(id, ban.at(), first.rule(), made::add);

            here.applyAutomatic(first);
            there.applyAutomatic(second);
            await().until(() -> first.stored().isDone() && second.stored().isDone());

            assertThat(made).containsExactly(ban);
        }

        @Test
        void aBanEndsByItselfAndTheNextIsLongerOnAnyInstance() {
            offend("brief");
            await().pollInterval(Duration.ofMillis(300))
                    .until(() -> elsewhere.peek("brief", key).remaining() == 1);
            limiter = elsewhere;

            assertThat(offend("brief").retryAfter().orElseThrow()).isGreaterThan(Duration.ofMinutes(59));
            await().until(() -> bansOf(key).size() == 2);
        }

        @Test
        void aBlockReachesEveryInstanceAndThenCostsRedisNothing() {
            limiter.block("plain", key, Duration.ofHours(1));
            await().atMost(Duration.ofSeconds(2))
                    .until(() -> !elsewhere.peek("plain", key).allowed());
            CallCounts calls = ((RedisStore) other.bean(Engine.class).sharedStore()).callCounts();
            long before = calls.calls();

            await().during(Duration.ofMillis(600))
                    .until(() -> !elsewhere.tryAcquire("plain", key).allowed());

            assertThat(calls.calls()).isEqualTo(before);
            limiter.unblock("plain", key);
            await().atMost(Duration.ofSeconds(2))
                    .until(() -> elsewhere.peek("plain", key).allowed());
        }

        @Test
        void aBlockThatAnInstanceHasNoRoomForIsFoundInRedis() {
            Policy policy = other.bean(ConfiguredPolicies.class).registry().get("plain");
            SharedStore redis = Stores.keptOpen(other.bean(Engine.class).sharedStore());
            limiter.block("plain", key, Duration.ofHours(1));
            try (Engine tiny = new Engine(
                    redis, null, new KeyStates(new SystemTicker(), 700), new ThreadScheduler(), 0, event -> {})) {
                app.bean(Engine.class).bans().list().all().forEach(tiny.bans().list()::learn);

                assertThat(tiny.bans().list().all()).isEmpty();
                assertThat(Charging.acquire(tiny, policy, policy.keyNamed(key, 64), 1, Duration.ZERO))
                        .matches(decision -> ((CountedDecision) decision).isBanned());
                assertThat(Charging.acquire(tiny, policy, policy.keyNamed(key + "-other", 64), 1, Duration.ZERO)
                                .allowed())
                        .isTrue();
            }
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Behaviour {

        TestApp app;
        RateLimiter limiter;
        String key;

        abstract TestApp.Builder store(TestApp.Builder application);

        TestApp.Builder application() {
            return store(TestApp.of(Application.class))
                    .with("management.endpoints.web.exposure.include=ratelimit", "ratelimit.admin.enabled=true")
                    .policy("login", "limit=1/15m", "ban=1h, 6h, 24h")
                    .policy("brief", "limit=1/s", "ban=2s,1h")
                    .policy("daily", "limit=1/d", "ban=1h")
                    .policy("everyone", "limit=9/h", "key=global")
                    .policy("plain", "limit=1000/h")
                    .policy(
                            "guarded",
                            "paths=/login",
                            "key=apiKey",
                            "limit=2/15m",
                            "ban=1h",
                            "refund-when=status < 400");
        }

        @BeforeAll
        void start() {
            app = application().start();
        }

        @BeforeEach
        void newCaller() {
            key = UUID.randomUUID().toString();
            limiter = app.bean(RateLimiter.class);
        }

        @AfterAll
        void stop() {
            app.close();
        }

        Decision offend(String policy) {
            assertThat(limiter.tryAcquire(policy, key).allowed()).isTrue();
            return limiter.tryAcquire(policy, key);
        }

        static List<RateLimitEvent> bansOf(String key) {
            return Application.events.stream()
                    .filter(event -> event.type() == RateLimitEvent.Type.BANNED
                            && event.key().equals(key))
                    .toList();
        }

        @Test
        void aRefusedKeyIsBannedOnceAndFurtherRequestsDoNotExtendIt() {
            Decision first = offend("login");
            Decision later = Stream.generate(() -> limiter.tryAcquire("login", key))
                    .limit(50)
                    .reduce((any, last) -> last)
                    .orElseThrow();

            assertThat(first.retryAfter().orElseThrow()).isBetween(Duration.ofMinutes(59), Duration.ofHours(1));
            assertThat(later.resetAt()).isCloseTo(first.resetAt(), within(1, ChronoUnit.SECONDS));
            await().during(Duration.ofMillis(200)).until(() -> bansOf(key).size() == 1);
            assertThat(limiter.tryAcquire("plain", key).allowed()).isTrue();
        }

        @Test
        void aKeyWhoseBanIsLiftedIsNotBannedAgainByItsNextRequest() {
            offend("login");

            assertThat(limiter.unblock("login", key)).isTrue();

            assertThat(limiter.tryAcquire("login", key).allowed()).isTrue();
        }

        @Test
        void aResetLiftsABanButNotABlock() {
            offend("login");
            assertThat(limiter.reset("login", key)).isTrue();
            assertThat(offend("login").retryAfter().orElseThrow())
                    .as("forgiven")
                    .isLessThanOrEqualTo(Duration.ofHours(1));

            limiter.block("login", key, Duration.ofDays(3));
            limiter.block("login", key, Duration.ofSeconds(1));
            limiter.reset("login", key);

            assertThat(limiter.tryAcquire("login", key).retryAfter().orElseThrow())
                    .isGreaterThan(Duration.ofDays(2));
            assertThat(limiter.unblock("login", key)).isTrue();
            assertThat(limiter.tryAcquire("login", key).allowed()).isTrue();
        }

        @Test
        void aShortBlockOverALongBanSurvivesAResetAndNoBanEndsBeforeTheLimitHasRoom() {
            offend("daily");
            assertThat(limiter.tryAcquire("daily", key).retryAfter().orElseThrow())
                    .isGreaterThan(Duration.ofHours(23));

            limiter.block("daily", key, Duration.ofMinutes(1));
            limiter.reset("daily", key);

            assertThat(limiter.tryAcquire("daily", key).allowed()).isFalse();
            assertThatThrownBy(() -> limiter.block("everyone", key, Duration.ofHours(1)))
                    .hasMessageContaining("counts by global");
        }

        @Test
        void correctLoginsThatArriveTogetherEarnNoBanAndWrongOnesDo() {
            List<Integer> together = Stream.generate(
                            () -> app.sendAsync("GET", "/login?right=true", null, "X-API-Key", key))
                    .limit(12)
                    .toList()
                    .stream()
                    .map(each -> each.join().statusCode())
                    .toList();

            assertThat(together).contains(200, 429);
            await().until(() -> limiter.peek("guarded", key).remaining() == 2);
            await().pollInterval(Duration.ofMillis(50))
                    .until(() -> app.get("/login?right=false", "X-API-Key", key)
                                    .headers()
                                    .firstValueAsLong("Retry-After")
                                    .orElse(0)
                            > 3_500);
        }

        @Test
        void aBlockedCallerIsToldThatItIsBlocked() {
            limiter.block("guarded", key, Duration.ofHours(1));

            assertThat(app.get("/login?right=true", "X-API-Key", key).body())
                    .contains("Blocked under rate limit 'guarded'. Try again in ");
        }

        @Test
        void theEndpointListsABanAndLiftsIt() {
            offend("login");
            String id = JsonPath.read(
                    app.get("/actuator/ratelimit/login?key=" + key).body(), "id");

            assertThat(JsonPath.<List<String>>read(
                            app.get("/actuator/ratelimit").body(), "overrides[?(@.id == '" + id + "')].setting"))
                    .containsExactly("ban");
            assertThat(app.send("DELETE", "/actuator/ratelimit/login?setting=limit&key=" + id, null)
                            .statusCode())
                    .isEqualTo(404);
            assertThat(app.send("DELETE", "/actuator/ratelimit/login?setting=ban&key=" + id, null)
                            .statusCode())
                    .isEqualTo(204);
            assertThat(limiter.tryAcquire("login", key).allowed()).isTrue();
        }

        @Test
        void thereCanBeMoreBlocksThanOverrides() {
            assertThat(IntStream.range(0, 1_500).mapToObj(i -> limiter.block("plain", key + i, Duration.ofMinutes(5))))
                    .containsOnly(true);

            try (TestApp started = app.bean(Engine.class).isShared()
                    ? application().type(WebApplicationType.NONE).start()
                    : null) {
                RateLimiter asked = started == null ? limiter : started.bean(RateLimiter.class);
                assertThat(IntStream.range(0, 1_500).mapToObj(i -> asked.tryAcquire("plain", key + i)))
                        .noneMatch(Decision::allowed);
            }
        }
    }

    @RestController
    static class Application {

        static final List<RateLimitEvent> events = new CopyOnWriteArrayList<>();

        @EventListener
        void on(RateLimitEvent event) {
            events.add(event);
        }

        @GetMapping("/login")
        ResponseEntity<Void> login(boolean right) throws InterruptedException {
            Thread.sleep(right ? 300 : 0);
            return ResponseEntity.status(right ? 200 : 401).build();
        }
    }
}
