package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Decision;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.SystemTicker;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.support.DirectStore;
import dev.ratelimit.support.Stores;
import dev.ratelimit.testservers.Link;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ten engines on a real Redis that stalls, answers late, is cut off and restarts, at seeded moments. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
@Tag("slow")
class FaultSimulationTest {

    private static final int INSTANCES = 10;
    private static final int LIMIT = 600;
    private static final Duration DEADLINE = Duration.ofMillis(150);
    private static final ClientKey PINNED = ClientKey.of(ClientKey.Kind.TEXT, "pinned");
    private static final ClientKey SPREAD = ClientKey.of(ClientKey.Kind.TEXT, "spread");

    enum Fault {
        STALL,
        LONG_STALL,
        LATE_REPLIES,
        LOST_REPLIES,
        RESTART
    }

    private final Policy quota = Policies.of(LIMIT + "/month").build();
    private final Policy ample = Policies.of("1000000/d").concurrency(1_000).build();
    private final Map<ClientKey, AtomicInteger> admitted =
            Map.of(PINNED, new AtomicInteger(), SPREAD, new AtomicInteger());
    private final AtomicInteger kept = new AtomicInteger();
    private final AtomicInteger inFlight = new AtomicInteger();
    private final List<Engine> engines = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({"1, false", "2, false", "3, true", "4, true"})
    void redisEndsWithWhatWasAdmittedAndNobodyPassesTheLimitByMuch(long seed, boolean restarts) throws Exception {
        try (RedisServer redis = RedisServer.start();
                Link link = Link.to(redis.port())) {
            for (int i = 0; i < INSTANCES; i++) {
                engines.add(
                        new Engine(Stores.connect(link.url(), DEADLINE), new SystemTicker(), 0, event -> {}).start());
            }
            try {
                run(new Random(seed), restarts, redis, link);
            } finally {
                engines.forEach(Engine::close);
            }
        }
    }

    private void run(Random random, boolean restarts, RedisServer redis, Link link) throws InterruptedException {
        List<Fault> faults = new ArrayList<>(List.of(Fault.values()));
        faults.removeIf(fault -> fault == Fault.RESTART && !restarts);
        Collections.shuffle(faults, random);
        Random traffic = new Random(random.nextLong());
        ScheduledExecutorService clients = Executors.newSingleThreadScheduledExecutor();
        var load = clients.scheduleWithFixedDelay(() -> sendRequests(traffic, clients), 0, 8, TimeUnit.MILLISECONDS);

        await().atMost(Duration.ofSeconds(30)).until(() -> admitted.get(SPREAD).get() > 150);
        int uncertain = 0;
        for (Fault fault : faults) {
            Thread.sleep(random.nextInt(300));
            uncertain += inflict(fault, random, redis, link);
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> engines.stream()
                            .allMatch(engine -> engine.sharedStore().isUsable(SPREAD.digest())));
            Thread.sleep(300);
        }
        await().atMost(Duration.ofSeconds(30))
                .until(() -> used(quota, SPREAD, 0) >= LIMIT && used(quota, PINNED, 0) >= LIMIT);
        load.cancel(false);
        await().atMost(Duration.ofSeconds(30)).during(Duration.ofMillis(100)).until(() -> inFlight.get() == 0);
        clients.shutdown();

        // A call that ran just before a restart may be in another instance's reading, while its sender never hears.
        long doubled = uncertain;
        await().atMost(Duration.ofSeconds(10)).untilAsserted(() -> {
            assertThat(used(ample, SPREAD, 0)).isCloseTo(kept.get(), within(doubled));
            assertThat(used(ample, SPREAD, 1)).as("slots held").isZero();
            admitted.forEach((key, count) -> assertThat(used(quota, key, 0)).isCloseTo(count.get(), within(doubled)));
        });
        assertThat(admitted.values())
                .allSatisfy(
                        count -> assertThat(count.get()).isBetween(LIMIT * 95 / 100, LIMIT * 105 / 100 + INSTANCES));
    }

    /** Returns how many requests nobody can account for. */
    private int inflict(Fault fault, Random random, RedisServer redis, Link link) throws InterruptedException {
        switch (fault) {
            case STALL, LONG_STALL -> {
                redis.freeze();
                Thread.sleep(fault == Fault.STALL ? 200 + random.nextInt(150) : 800 + random.nextInt(1_500));
                redis.thaw();
            }
            case LATE_REPLIES -> {
                link.delay(Duration.ofMillis(200 + random.nextInt(200)));
                Thread.sleep(300 + random.nextInt(700));
                link.delay(Duration.ZERO);
            }
            case LOST_REPLIES -> {
                link.delay(Duration.ofMillis(100));
                Thread.sleep(200);
                link.cut();
                link.delay(Duration.ZERO);
            }
            case RESTART -> {
                redis.kill();
                Thread.sleep(random.nextInt(1_000));
                redis.restart();
                return 3;
            }
        }
        return 0;
    }

    private void sendRequests(Random random, ScheduledExecutorService clients) {
        for (ClientKey key : admitted.keySet()) {
            ask(key.equals(PINNED) ? 0 : random.nextInt(INSTANCES), quota, key, decision -> {
                admitted.get(key).addAndGet(decision.allowed() ? 1 : 0);
                inFlight.decrementAndGet();
            });
        }
        boolean refunded = random.nextInt(3) == 0;
        int work = random.nextInt(60);
        ask(random.nextInt(INSTANCES), ample, SPREAD, decision -> {
            var unused = clients.schedule(
                    () -> {
                        kept.addAndGet(decision.allowed() && !refunded ? 1 : 0);
                        decision.settle(refunded ? 0 : 1);
                        decision.release();
                        inFlight.decrementAndGet();
                    },
                    work,
                    TimeUnit.MILLISECONDS);
        });
    }

    private void ask(int instance, Policy policy, ClientKey key, Consumer<Decision> then) {
        Engine engine = engines.get(instance);
        inFlight.incrementAndGet();
        var unused =
                Charging.acquireAsync(engine, policy, key, 1, Duration.ZERO).thenAccept(then);
    }

    /** What Redis holds, read under a far larger count so that usage above the limit shows. */
    private long used(Policy policy, ClientKey key, int position) {
        Limit limit = policy.state().limits().ofPlan(null).limits().get(position);
        Limit larger = new Limit(
                limit.name(),
                limit.algorithm(),
                2_000_000,
                limit.period(),
                2_000_000,
                limit.renewal(),
                limit.distribution(),
                limit.kind());
        Receipt peek = new DirectStore((RedisStore) engines.get(0).sharedStore(), true)
                .apply(Stores.charge(Action.PEEK, larger, key.digest(), 1))
                .join();
        return peek.degraded() ? -1 : 2_000_000 - peek.remaining();
    }
}
