package dev.ratelimit.store.redis;

import static dev.ratelimit.store.redis.RedisBackedApp.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.Usage;
import dev.ratelimit.engine.BanList;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.testservers.Link;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;

/** Usage stays right in whatever order Redis and the instances stop and return. */
@ExtendWith(ApplicationThreads.Logging.class)
class StoppingAndRestartingTest {

    private static final Duration TOO_SLOW_TO_CONNECT = Duration.ofSeconds(4);

    private static long used(RedisBackedApp app) {
        Usage usage = app.limiter().usage("wide", "a").get(0);
        return usage.degraded() ? -1 : usage.used();
    }

    private static void awaitUsed(RedisBackedApp app, long expected) {
        eventually()
                .during(Duration.ofMillis(500))
                .untilAsserted(() -> assertThat(used(app)).isEqualTo(expected));
    }

    @Scenario
    void anOutagesUsageIsAddedToWhatASnapshotLacksWhoeverReconnectsFirst() {
        try (RedisServer redis = RedisServer.start();
                Link link = Link.to(redis.port());
                RedisBackedApp late = new RedisBackedApp(link.url());
                RedisBackedApp early = new RedisBackedApp(redis.url())) {
            late.limiter().tryAcquire("wide", "a", 100);
            redis.commands().save();
            late.limiter().tryAcquire("wide", "a", 400);
            link.delay(TOO_SLOW_TO_CONNECT);
            redis.kill();
            early.awaitFailure();
            early.limiter().tryAcquire("wide", "a", 300);

            redis.restart();
            awaitUsed(early, 400);
            link.delay(Duration.ZERO).cut();

            awaitUsed(early, 800);
        }
    }

    @Scenario
    void twoEmptyRestartsLoseNothingThatAnInstanceKnew() {
        try (RedisServer redis = RedisServer.start();
                Link link = Link.to(redis.port());
                RedisBackedApp late = new RedisBackedApp(link.url());
                RedisBackedApp early = new RedisBackedApp(redis.url())) {
            early.limiter().tryAcquire("wide", "a", 10);
            late.limiter().tryAcquire("wide", "a", 500);
            link.delay(TOO_SLOW_TO_CONNECT);

            for (int restart = 0; restart < 2; restart++) {
                redis.restart();
                awaitUsed(early, 10);
            }
            link.delay(Duration.ZERO).cut();

            awaitUsed(early, 510);
        }
    }

    @Scenario
    void anInstanceThatStopsJustAfterRedisReturnsWritesItsUsageFirst() {
        try (RedisServer redis = RedisServer.start()) {
            try (RedisBackedApp app = new RedisBackedApp(redis.url())) {
                redis.kill();
                app.awaitFailure();
                app.limiter().tryAcquire("wide", "a", 300);
                redis.restart();
            }

            try (RedisBackedApp next = new RedisBackedApp(redis.url())) {
                assertThat(used(next)).isEqualTo(300);
            }
        }
    }

    @Scenario
    void anInstanceThatStopsDuringAnOutageLogsWhatItCouldNotWrite() {
        try (RedisServer redis = RedisServer.start()) {
            RedisBackedApp app = new RedisBackedApp(redis.url());
            redis.kill();
            app.awaitFailure();
            app.limiter().tryAcquire("wide", "a", 300);

            app.close();

            assertThat(app.log()).last().asString().startsWith("ERROR").contains("wide", "=300");
        }
    }

    @Scenario
    void aResetWhileRedisIsAwayHappensNowhere() {
        try (RedisServer redis = RedisServer.start();
                RedisBackedApp app = new RedisBackedApp(redis.url())) {
            app.limiter().tryAcquire("wide", "a", 1_000);
            redis.kill();
            app.awaitFailure();

            assertThat(app.limiter().reset("wide", "a")).isFalse();

            assertThat(app.limiter().tryAcquire("wide", "a").allowed()).isFalse();
            redis.restart();
            awaitUsed(app, 1_000);
        }
    }

    @Scenario
    void shutdownUnderLoadThrowsAtNoCaller() {
        try (RedisServer redis = RedisServer.start()) {
            RedisBackedApp app = new RedisBackedApp(
                    redis.url(), "ratelimit.policies.jobs.concurrency=2", "ratelimit.policies.jobs.max-wait=20ms");
            RateLimiter limiter = app.limiter();
            AtomicInteger calls = new AtomicInteger();
            AtomicInteger lastCall = new AtomicInteger(Integer.MAX_VALUE);
            List<CompletableFuture<Void>> callers = Stream.generate(() -> CompletableFuture.runAsync(
                            () -> {
                                while (calls.incrementAndGet() < lastCall.get()) {
                                    limiter.tryAcquire("wide", "key" + calls.get() % 1_000, 5)
                                            .settle(1);
                                    limiter.tryAcquireAsync("jobs", "a", 1)
                                            .toCompletableFuture()
                                            .join()
                                            .release();
                                }
                            },
                            task -> new Thread(task).start()))
                    .limit(4)
                    .toList();

            try {
                eventually().until(() -> calls.get() > 100);
                app.close();
            } finally {
                lastCall.set(calls.get() + 100);
            }

            assertThat(callers).allSatisfy(caller -> assertThat(caller).succeedsWithin(Duration.ofSeconds(30)));
        }
    }

    @Scenario
    void aBlockAndItsLiftingKeepTheirOrderThroughAStall() {
        try (RedisServer redis = RedisServer.start();
                RedisBackedApp app = new RedisBackedApp(redis.url(), "ratelimit.redis.timeout=100ms")) {
            List<String> keys = IntStream.range(0, 10).mapToObj(i -> "key" + i).toList();
            redis.freeze();
            app.awaitFailure();
            // Each call waits two seconds for Redis, so every key has a thread.
            keys.stream()
                    .map(key -> CompletableFuture.runAsync(
                            () -> {
                                app.limiter().block("wide", key, Duration.ofHours(1));
                                app.limiter().unblock("wide", key);
                            },
                            task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
            redis.thaw();
            BanList bans = app.bean(Engine.class).bans().list();

            eventually().until(() -> bans.unsent(1).isEmpty());
            assertThat(keys)
                    .allMatch(key -> app.limiter().tryAcquire("wide", key).allowed());
        }
    }
}
