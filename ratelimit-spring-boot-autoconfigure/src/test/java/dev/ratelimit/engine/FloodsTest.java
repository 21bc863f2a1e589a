package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.Scheduler;
import dev.ratelimit.store.SharedMemory;
import dev.ratelimit.support.SimulatedScheduler;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.support.TestClock;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;

/** What matters most survives a crowd of keys. */
@Tag("slow")
class FloodsTest {

    private static ClientKey key(String text) {
        return ClientKey.of(ClientKey.Kind.TEXT, text);
    }

    @Test
    void fortyThousandBansInSecondsAllReachAnotherInstance() {
        try (RedisServer redis = RedisServer.start();
                TestApp one = banning(redis);
                TestApp other = banning(redis)) {
            RateLimiter limiter = one.bean(RateLimiter.class);

            for (int from = 0; from < 40_000; from += 1_000) {
                for (int request = 0; request < 2; request++) {
                    IntStream.range(from, from + 1_000)
                            .mapToObj(i -> limiter.tryAcquireAsync("login", "key" + i, 1)
                                    .toCompletableFuture())
                            .toList()
                            .forEach(CompletableFuture::join);
                }
            }

            await().atMost(Duration.ofSeconds(60))
                    .untilAsserted(() -> assertThat(
                                    other.bean(Engine.class).bans().list().all().size())
                            .isEqualTo(40_000));
        }
    }

    private static TestApp banning(RedisServer redis) {
        return TestApp.of(Object.class)
                .type(WebApplicationType.NONE)
                .redis(redis.url(), "app")
                .with("ratelimit.redis.timeout=20s")
                .policy("login", "limit=1/h", "ban=1h")
                .start();
    }

    @Test
    void inAnOutageOneOffKeysPushOutNeitherUnwrittenUsageNorSpentQuotasNorBlocks() {
        TestClock clock = new TestClock();
        SharedMemory shared = new SharedMemory(clock, 1);
        Policy policy = Policies.of("100/month").build();
        Scheduler scheduler = new SimulatedScheduler(clock).forEngine(job -> 0);
        try (Engine engine = new Engine(shared, null, new KeyStates(clock, 4_000_000), scheduler, 0, event -> {})) {
            List<String> customers =
                    IntStream.range(0, 500).mapToObj(Integer::toString).toList();
            for (String customer : customers) {
                Charging.acquire(engine, policy, key("spent" + customer), 100, Duration.ZERO);
                Charging.acquire(engine, policy, key("regular" + customer), 1, Duration.ZERO);
                engine.bans()
                        .list()
                        .learn(
                                engine.bans().id(policy, key("blocked" + customer)),
                                Ban.block(clock.micros(), null, "test"));
            }
            shared.down(true);
            customers.forEach(
                    customer -> Charging.acquire(engine, policy, key("regular" + customer), 9, Duration.ZERO));

            for (int i = 0; i < 100_000; i++) {
                Charging.acquire(engine, policy, key("once" + i), 1, Duration.ZERO);
                if (i % 1_000 == 0) {
                    engine.maintain();
                }
            }

            assertThat(customers)
                    .noneMatch(customer -> Charging.acquire(engine, policy, key("spent" + customer), 1, Duration.ZERO)
                            .allowed());
            assertThat(customers)
                    .noneMatch(customer -> Charging.acquire(engine, policy, key("blocked" + customer), 1, Duration.ZERO)
                            .allowed());
            shared.down(false);
            IntStream.range(0, 100).forEach(i -> engine.maintain());
            engine.keyStates().clear();
            assertThat(customers)
                    .allMatch(customer -> engine.keys()
                                    .peek(policy, key("regular" + customer))
                                    .remaining()
                            == 90);
        }
    }
}
