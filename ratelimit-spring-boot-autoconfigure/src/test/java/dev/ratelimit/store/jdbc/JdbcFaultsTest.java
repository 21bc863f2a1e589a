package dev.ratelimit.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.support.Databases;
import dev.ratelimit.support.TestApp;
import dev.ratelimit.testservers.DatabaseServer;
import dev.ratelimit.testservers.Link;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Traffic goes on while the database fails, and afterwards its table equals what was admitted. */
@Tag("alone")
class JdbcFaultsTest {

    private static final int GRANTED = 1_000_000;

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void theDatabaseIsKilled(String kind) {
        try (DatabaseServer server = DatabaseServer.start(kind)) {
            String url = server.createDatabase();
            underTraffic(url, url, (engine, progress) -> {
                server.kill();
                await().until(() -> engine.storeStatus().degraded());
                progress.run();
                server.restart();
                await().atMost(Duration.ofSeconds(5))
                        .until(() -> !engine.storeStatus().degraded());
            });
        }
    }

    /** On a slow link, most cuts fall between a commit and its answer, or just before the commit. */
    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void answersToCommitsAreLost(String kind) {
        DatabaseServer server = DatabaseServer.shared(kind);
        String url = server.createDatabase();
        try (Link link = Link.to(server.port()).delay(Duration.ofMillis(2))) {
            underTraffic(url.replace(":" + server.port(), ":" + link.port()), url, (engine, progress) -> {
                for (int i = 0; i < 8; i++) {
                    link.cut();
                    await().pollDelay(Duration.ofMillis(50))
                            .until(() -> !engine.storeStatus().degraded());
                    progress.run();
                }
            });
        }
    }

    /** The database never hears that the connection has gone, and its transaction holds the callers' rows. */
    @Test
    void theNetworkDropsTraffic() {
        DatabaseServer server = DatabaseServer.shared("postgresql");
        String url = server.createDatabase();
        try (Link link = Link.to(server.port()).delay(Duration.ofMillis(2))) {
            underTraffic(url.replace(":" + server.port(), ":" + link.port()), url, (engine, progress) -> {
                link.dropTraffic();
                await().until(() -> engine.storeStatus().degraded());
                await().atMost(Duration.ofSeconds(15))
                        .until(() -> !engine.storeStatus().degraded());
            });
        }
    }

    @Test
    void duringAnOutageInstancesShareWhatIsLeftOfTheCredits() {
        try (DatabaseServer server = DatabaseServer.start("postgresql")) {
            TestApp.Builder app = Shop.on(server.createDatabase())
                    .with("ratelimit.store=jdbc", "ratelimit.jdbc.timeout=2s", "logging.level.root=off")
                    .policy("p", "limit=0/month");
            try (TestApp one = app.start();
                    TestApp other = app.start()) {
                List<RateLimiter> fleet = List.of(one.bean(RateLimiter.class), other.bean(RateLimiter.class));
                IntPredicate admits =
                        turn -> fleet.get(turn % 2).tryAcquire("p", "ann").allowed();
                fleet.get(0).grant("p", "ann", 100, "a");
                assertThat(IntStream.range(0, 40).filter(admits)).hasSize(40);

                server.kill();

                assertThat(IntStream.range(0, 200).filter(admits)).hasSizeBetween(54, 66);
            }
        }
    }

    private static void underTraffic(String url, String directUrl, BiConsumer<Engine, Runnable> fault) {
        try (TestApp app = Shop.on(url)
                .with("ratelimit.store=jdbc", "ratelimit.jdbc.timeout=500ms", "logging.level.root=off")
                .policy("p", "limit=50/month")
                .start()) {
            RateLimiter limiter = app.bean(RateLimiter.class);
            AtomicLong admitted = new AtomicLong();
            AtomicBoolean stopped = new AtomicBoolean();
            limiter.grant("p", "ann", GRANTED, "a");
            List<CompletableFuture<Void>> callers = Stream.generate(() -> CompletableFuture.runAsync(
                            () -> {
                                for (int i = 0; i < GRANTED / 10 && !stopped.get(); i++) {
                                    assertThat(limiter.tryAcquire("p", "ann").allowed())
                                            .isTrue();
                                    admitted.incrementAndGet();
                                    LockSupport.parkNanos(1_000_000);
                                }
                            },
                            task -> new Thread(task).start()))
                    .limit(4)
                    .toList();
            Runnable progress = () -> {
                long wanted = admitted.get() + 60;
                await().pollInterval(Duration.ofMillis(7)).until(() -> admitted.get() > wanted);
            };
            try {
                progress.run();
                fault.accept(app.bean(Engine.class), progress);
                progress.run();
            } finally {
                stopped.set(true);
                callers.forEach(CompletableFuture::join);
            }

            await().untilAsserted(() -> {
                assertThat(Databases.sql(directUrl).queryForObject("SELECT SUM(used) FROM ratelimit_usage", Long.class))
                        .isEqualTo(admitted.get());
                assertThat(limiter.usage("p", "ann").get(0).remaining()).isEqualTo(GRANTED + 50 - admitted.get());
            });
        }
    }
}
