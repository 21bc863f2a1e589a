package dev.ratelimit.store.redis;

import static dev.ratelimit.store.redis.RedisBackedApp.DEADLINE;
import static dev.ratelimit.store.redis.RedisBackedApp.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Decision;
import dev.ratelimit.testservers.FreePort;
import dev.ratelimit.testservers.Link;
import dev.ratelimit.testservers.RedisServer;
import io.lettuce.core.AclCategory;
import io.lettuce.core.AclSetuserArgs;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.ExtendWith;

/** What callers and operators see of one Redis that fails. */
@ExtendWith(ApplicationThreads.Logging.class)
class OutageTest {

    @Scenario
    void anApplicationStartsWithoutRedisAndSharesLimitsOnceItAppears() {
        try (RedisServer redis = RedisServer.stopped();
                RedisBackedApp app = new RedisBackedApp(redis.url())) {
            assertThat(app.failure()).contains("Connection refused");
            app.assertFallsBack();

            redis.restart();

            app.assertRecovers();
            app.assertLoggedOneOutage("Connection refused");
        }
    }

    @Scenario
    void aFrozenRedisHoldsOnlyTheFirstFewRequestsAndNonePastTheDeadline() {
        try (RedisServer redis = RedisServer.start();
                RedisBackedApp app = new RedisBackedApp(redis.url())) {
            app.assertShared();
            redis.freeze();

            List<Duration> waits = waits(app, 30);

            assertThat(waits).allMatch(wait -> wait.compareTo(DEADLINE.multipliedBy(3)) < 0);
            assertThat(waits)
                    .filteredOn(wait -> wait.compareTo(DEADLINE.multipliedBy(9).dividedBy(10)) > 0)
                    .hasSizeBetween(1, 3);
            assertThat(app.failure()).isNotNull();
            app.assertFallsBack();
            redis.thaw();
            app.assertRecovers();
            app.assertLoggedOneOutage("No answer within 1000 ms");
        }
    }

    @Scenario
    void aFreezeIsAnOutageWhenAPollMeetsItFirstAndNoHeartbeatIsDue() {
        try (RedisServer redis = RedisServer.start();
                RedisBackedApp app = new RedisBackedApp(redis.url(), "ratelimit.redis.poll-interval=2m")) {
            app.assertShared();
            redis.freeze();
            assertThatThrownBy(() -> app.store().read("HGETALL", "overrides")).isInstanceOf(CompletionException.class);

            assertThat(waits(app, 10))
                    .filteredOn(wait -> wait.compareTo(DEADLINE.dividedBy(2)) > 0)
                    .hasSizeLessThanOrEqualTo(3);
            redis.thaw();
            app.assertRecovers();
            app.assertLoggedOneOutage("No answer within 1000 ms");
        }
    }

    @Scenario
    void aConnectionThatSilentlyDropsTrafficIsReplacedEvenWhileIdle() {
        try (RedisServer redis = RedisServer.start();
                Link link = Link.to(redis.port());
                RedisBackedApp app = new RedisBackedApp(link.url())) {
            app.assertShared();

            link.dropTraffic();

            eventually().until(() -> !app.threads().log().isEmpty());
            app.assertRecovers();
            app.assertLoggedOneOutage("No answer within");
        }
    }

    @Scenario
    void aRedisThatAlwaysAnswersLateCountsAsUnusable() {
        try (RedisServer redis = RedisServer.start();
                Link link = Link.to(redis.port());
                RedisBackedApp app = new RedisBackedApp(link.url(), "ratelimit.redis.timeout=500ms")) {
            link.delay(Duration.ofMillis(800));

            assertThat(app.statuses(4, "wide", "a")).containsOnly(200);

            eventually()
                    .during(Duration.ofSeconds(3))
                    .until(() -> app.store().status().degraded());
            link.delay(Duration.ZERO);
            app.assertRecovers();
            app.assertLoggedOneOutage("No answer within 500 ms");
        }
    }

    @Scenario
    void nothingIsReplayedAfterADisconnection() {
        try (RedisServer redis = RedisServer.start("--requirepass", "first");
                Link link = Link.to(redis.port());
                RedisBackedApp app = new RedisBackedApp(link.url().replace("//", "//:first@"))) {
            assertThat(app.remaining("a")).isEqualTo(999);
            // Redis keeps its counts but lets nobody back in, and one decision is on the wire when the link breaks.
            redis.commands().configSet("requirepass", "second");
            link.dropTraffic();
            long calls = app.store().callCounts().calls();
            var onTheWire = app.limiter().tryAcquireAsync("wide", "a", 1).toCompletableFuture();
            eventually().until(() -> app.store().callCounts().calls() > calls);
            link.cut();

            assertThat(onTheWire.join().allowed()).isTrue();
            assertThat(app.statuses(100, "wide", "a")).containsOnly(200);
            redis.commands().configSet("requirepass", "first");

            app.assertRecovers();
            assertThat(app.remaining("a"))
                    .as("each of 103 requests counted once")
                    .isEqualTo(897);
        }
    }

    @Scenario
    void flushedScriptsGoUnnoticedAndARestartIsSurvivedWithSpentKeysStillRefused() {
        try (RedisServer redis = RedisServer.start();
                RedisBackedApp app = new RedisBackedApp(redis.url())) {
            assertThat(app.remaining("a")).isEqualTo(999);
            redis.commands().scriptFlush();
            assertThat(app.remaining("a")).isEqualTo(998);
            assertThat(app.threads().log()).isEmpty();
            assertThat(app.statuses(3, "local", "refused")).containsExactly(200, 200, 429);
            assertThat(app.statuses(2, "open", "emptied")).containsOnly(200);

            redis.kill();

            assertThat(app.awaitFailure()).isNotNull();
            app.assertFallsBack();
            eventually().during(Duration.ofSeconds(1)).untilAsserted(() -> {
                assertThat(app.get("local", "refused").statusCode()).isEqualTo(429);
                assertThat(app.get("open", "emptied").statusCode()).isEqualTo(429);
            });
            redis.restart();
            app.assertRecovers();
            app.assertLoggedOneOutage(redis.port() + ": ");
        }
    }

    @Scenario
    void aFullRedisIsUnusableUntilItHasRoom() {
        try (RedisServer redis = RedisServer.start();
                RedisBackedApp app = new RedisBackedApp(redis.url())) {
            redis.commands().configSet("maxmemory", "1");

            assertStaysDegraded(app, "OOM");

            redis.commands().configSet("maxmemory", "0");
            app.assertRecovers();
            app.assertLoggedOneOutage("OOM");
        }
    }

    @Scenario
    void aPrimaryDemotedWithItsSocketsOpenIsUnusableUntilItIsPromoted() {
        try (RedisServer redis = RedisServer.start();
                RedisBackedApp app = new RedisBackedApp(redis.url())) {
            redis.commands().replicaof("127.0.0.1", FreePort.reserve());

            assertStaysDegraded(app, "READONLY");

            redis.commands().replicaofNoOne();
            app.assertRecovers();
            app.assertLoggedOneOutage("READONLY");
        }
    }

    @Scenario
    void aWrongPasswordIsNamedButNotShown() {
        try (RedisServer redis = RedisServer.start("--requirepass", "right");
                RedisBackedApp app = new RedisBackedApp(redis.url().replace("//", "//:hunter2@"))) {
            assertStaysDegraded(app, "WRONGPASS");
            assertThat(app.store().status().toString()).doesNotContain("hunter2");

            redis.commands().configSet("requirepass", "hunter2");

            app.assertRecovers();
            app.assertLoggedOneOutage("WRONGPASS");
            assertThat(app.threads().log()).noneMatch(line -> line.contains("hunter2"));
        }
    }

    @Scenario
    void aServerThatQuotesThePasswordBackDoesNotGetItLogged() {
        try (RedisServer redis = RedisServer.start("--rename-command", "AUTH", "LOGIN");
                RedisBackedApp app = new RedisBackedApp(redis.url().replace("//", "//:hunter2@"))) {
            assertThat(app.failure()).contains("unknown command").doesNotContain("hunter2");
            assertThat(app.threads().log()).singleElement().asString().doesNotContain("hunter2");
        }
    }

    @Scenario
    void anAclThatDeniesScriptsIsNamed() {
        try (RedisServer redis = RedisServer.start();
                RedisBackedApp app = new RedisBackedApp(redis.url())) {
            redis.commands().aclSetuser("default", new AclSetuserArgs().removeCategory(AclCategory.SCRIPTING));

            assertStaysDegraded(app, "NOPERM");

            redis.commands().aclSetuser("default", new AclSetuserArgs().allCommands());
            app.assertRecovers();
            app.assertLoggedOneOutage("NOPERM");
        }
    }

    @Scenario
    void aRedisThatKeepsDroppingConnectionsDoesNotFillTheLog() {
        try (RedisServer redis = RedisServer.start();
                Link link = Link.to(redis.port());
                RedisBackedApp app = new RedisBackedApp(link.url())) {
            for (int i = 0; i < 4; i++) {
                var before = app.store().status().since();
                link.cut();
                eventually()
                        .during(Duration.ofMillis(600))
                        .until(
                                app.store()::status,
                                now -> !now.degraded() && now.since().isAfter(before));
            }

            eventually().until(() -> app.threads().log().size() >= 4);
            assertThat(app.threads().log()).hasSize(4).last().asString().startsWith("INFO Redis is back");
        }
    }

    @Scenario
    void shutdownGivesBackSlotsAndLeasesAndLeavesNoThreads() {
        String[] policies = {
            "ratelimit.policies.jobs.concurrency=1",
            "ratelimit.policies.bulk.limit=100000/h",
            "ratelimit.policies.bulk.consistency=leased"
        };
        try (RedisServer redis = RedisServer.start();
                RedisBackedApp staying = new RedisBackedApp(redis.url(), policies)) {
            RedisBackedApp leaving = new RedisBackedApp(redis.url(), policies);
            Decision job;
            try (leaving) {
                job = leaving.limiter().tryAcquire("jobs", "a");
                assertThat(staying.limiter().tryAcquire("jobs", "a").allowed()).isFalse();
                assertThat(leaving.threads().threads()).anyMatch(name -> name.startsWith("ratelimit-redis"));
                IntStream.range(0, 500).forEach(i -> leaving.limiter().tryAcquire("bulk", "a"));
            }

            assertThat(job.allowed()).isTrue();
            assertThat(staying.limiter().tryAcquire("jobs", "a").allowed()).isTrue();
            assertThat(staying.limiter().peek("bulk", "a").remaining()).isEqualTo(99_500);
            assertThreadsEnd(leaving);
            assertThat(leaving.threads().log()).isEmpty();
        }
    }

    @Scenario
    void shutdownInTheMiddleOfAnAttemptToReconnectIsQuiet() {
        try (RedisServer redis = RedisServer.start()) {
            RedisBackedApp app = new RedisBackedApp(redis.url(), "ratelimit.policies.jobs.concurrency=1");
            try (app) {
                assertThat(app.limiter().tryAcquire("jobs", "a").allowed()).isTrue();
                redis.freeze();
                eventually()
                        .during(Duration.ofMillis(500))
                        .until(() -> !app.threads().log().isEmpty());
            }

            assertThreadsEnd(app);
            assertThat(app.threads().log()).singleElement().asString().startsWith("ERROR Redis is unusable");
        }
    }

    private static void assertThreadsEnd(RedisBackedApp app) {
        assertThat(app.threads().threads()).noneMatch(name -> name.startsWith("ratelimit-redis"));
        eventually()
                .untilAsserted(() -> assertThat(app.threads().threads())
                        .noneMatch(name -> name.startsWith("ratelimit") || name.startsWith("lettuce")));
    }

    /** Also while it is being probed, several times. */
    private static void assertStaysDegraded(RedisBackedApp app, String cause) {
        app.assertFallsBack();
        eventually()
                .during(Duration.ofSeconds(1))
                .until(() -> app.store().status().degraded());
        assertThat(app.failure()).contains(cause);
    }

    private static List<Duration> waits(RedisBackedApp app, int requests) {
        return IntStream.range(0, requests)
                .mapToObj(i -> {
                    long start = System.nanoTime();
                    assertThat(app.get("wide", "a").statusCode()).isEqualTo(200);
                    return Duration.ofNanos(System.nanoTime() - start);
                })
                .toList();
    }
}
