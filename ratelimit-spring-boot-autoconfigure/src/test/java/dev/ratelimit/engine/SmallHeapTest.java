package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.SystemTicker;
import dev.ratelimit.support.Jvm;
import dev.ratelimit.support.Stores;
import dev.ratelimit.testservers.FreePort;
import dev.ratelimit.testservers.RedisServer;
import dev.ratelimit.testservers.Workspace;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each runs in a JVM of its own, which ends at an {@link OutOfMemoryError}. */
@Execution(ExecutionMode.CONCURRENT)
@Tag("slow")
class SmallHeapTest {

    @ParameterizedTest
    @ValueSource(strings = {"memory", "redis", "outage"})
    void aMillionCallersAndHugeKeysFitIn64MegabytesWhichComeBack(String store) {
        try (RedisServer redis = RedisServer.start();
                Workspace jvm = new Workspace()) {
            String url = store.equals("memory")
                    ? ""
                    : store.equals("redis") ? redis.url() : "redis://127.0.0.1:" + FreePort.reserve();

            assertThat(jvm.run(Jvm.command("64m", Flood.class, url))).contains("came back true");
        }
    }

    @Test
    void eightyThousandCallersFitIn128MegabytesAndMoreAreReported() {
        try (Workspace jvm = new Workspace()) {
            assertThat(jvm.run(Jvm.command("128m", Logins.class)))
                    .containsSubsequence("400000 passed, warnings false", "forgetting the usage", "warnings true");
        }
    }

    private static ClientKey key(String text) {
        return ClientKey.of(ClientKey.Kind.TEXT, text);
    }

    static final class Flood {
        public static void main(String[] arguments) {
            SharedStore redis = arguments[0].isEmpty() ? null : Stores.connect(arguments[0], Duration.ofSeconds(10));
            SystemTicker clock = new SystemTicker();
            Policy policy = Policies.of("1/s").build();
            try (Engine engine = new Engine(redis, clock, 0, event -> LockSupport.parkNanos(1_000_000)).start()) {
                long before = liveBytes();
                for (int thousand = 0; thousand < 1_000; thousand++) {
                    String prefix = thousand + ":";
                    // An eighth of the callers ask twice, and are refused.
                    IntStream.range(0, 1_125)
                            .mapToObj(i ->
                                    Charging.acquireAsync(engine, policy, key(prefix + i % 1_000), 1, Duration.ZERO))
                            .toList()
                            .forEach(CompletableFuture::join);
                }
                for (int i = 0; i < 100; i++) {
                    Charging.acquire(engine, policy, key(i / 2 + "k".repeat(2_000_000)), 1, Duration.ZERO);
                }
                await().pollInterval(Duration.ofSeconds(1))
                        .atMost(Duration.ofSeconds(40))
                        .until(() -> liveBytes() - before < 6_000_000);
                System.out.println("came back true");
            }
        }

        private static long liveBytes() {
            System.gc();
            return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        }
    }

    static final class Logins {
        public static void main(String[] arguments) {
            Policy policy = Policies.of("5/15m").build();
            try (Engine engine = new Engine(null, new SystemTicker(), 0, event -> {})) {
                long passed = IntStream.range(0, 800_000)
                        .filter(i -> Charging.acquire(
                                        engine, policy, key("203.0." + i % 80_000 + ".9"), 1, Duration.ZERO)
                                .allowed())
                        .count();
                System.out.println(
                        passed + " passed, warnings " + engine.health().containsKey("warnings"));
                IntStream.range(0, 50_000)
                        .forEach(i -> Charging.acquire(engine, policy, key("more" + i), 1, Duration.ZERO));
                System.out.println("warnings " + engine.health().containsKey("warnings"));
            }
        }
    }
}
