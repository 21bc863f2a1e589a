package dev.ratelimit.engine;

import static dev.ratelimit.policy.RatePeriod.MILLISECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.SharedMemory;
import dev.ratelimit.support.SimulatedScheduler;
import dev.ratelimit.support.TestClock;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What ten instances admit between them during an outage, on a simulated clock. */
class OutageSimulationTest {

    private static final int INSTANCES = 10;

    private final TestClock clock = new TestClock();
    private final SharedMemory shared = new SharedMemory(clock, INSTANCES);
    private final Random random = new Random(12);
    private final List<Engine> engines = Stream.generate(() -> new Engine(
                    shared,
                    null,
                    new KeyStates(clock),
                    new SimulatedScheduler(clock).forEngine(job -> 0),
                    0,
                    event -> {}))
            .limit(INSTANCES)
            .toList();

    @AfterEach
    void stop() {
        engines.forEach(Engine::close);
    }

    @ParameterizedTest
    @CsvSource({"1, 100", "1, 990", "2, 990", "10, 200", "10, 500", "10, 990"})
    void aQuotaIsSpentOnceHoweverManyInstancesShareItsTraffic(int instances, int before) {
        Policy policy = Policies.of("1000/month").build();
        long admitted = admit(policy, "caller", instances, before, 0);

        shared.down(true);
        admitted += admit(policy, "caller", instances, 5_000, 0);

        assertThat(admitted).isBetween(950L, 1_050L + instances);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
    void aRateGoesOnThroughALongOutageAndLeavesNoDebt(Algorithm algorithm) {
        Policy policy = Policies.of("600/m").algorithm(algorithm).build();
        admit(policy, "caller", INSTANCES, 3_000, 50 * MILLISECOND);

        shared.down(true);
        assertThat(admit(policy, "caller", INSTANCES, 12_000, 50 * MILLISECOND)).isBetween(5_500L, 6_400L);

        shared.down(false);
        assertThat(admit(policy, "caller", INSTANCES, 2_400, 50 * MILLISECOND)).isBetween(1_050L, 1_300L);
    }

    @Test
    void aFreshKeyGetsTheSharesOfItsPolicy() {
        Policy policy = Policies.of("1000/month").build();
        IntStream.range(0, 20).forEach(i -> admit(policy, "caller" + i, INSTANCES, 500, 0));

        shared.down(true);

        assertThat(admit(policy, "fresh", INSTANCES, 5_000, 0)).isBetween(930L, 1_070L);
    }

    @Test
    void whatAFreshKeySpendsInAnOutageIsWrittenAfterwardsLessItsRefunds() {
        Policy policy = Policies.of("1000/month").build();
        ClientKey key = ClientKey.of(ClientKey.Kind.TEXT, "fresh");
        shared.down(true);
        admit(policy, "fresh", 1, 600, 0);
        Charging.acquire(engines.get(0), policy, key, 50, Duration.ZERO).settle(0);
        Decision refundedLater = Charging.acquire(engines.get(0), policy, key, 70, Duration.ZERO);

        shared.down(false);
        engines.get(0).maintain();
        refundedLater.settle(0);

        assertThat(engines.get(1).keys().peek(policy, key).remaining()).isEqualTo(400);
    }

    @Test
    void justAfterAnOutageAnInstanceSpendsNoneOfWhatRedisShowsToBeUsed() {
        Policy policy = Policies.of("1000/month").build();
        ClientKey key = ClientKey.of(ClientKey.Kind.TEXT, "caller");
        long admitted = admit(policy, "caller", 2, 200, 0);
        shared.down(true);
        admitted += admit(policy, "caller", 1, 100, 0);

        shared.down(false);
        assertThat(Charging.acquire(engines.get(1), policy, key, 650, Duration.ZERO)
                        .allowed())
                .isTrue();
        admitted += 650 + admit(policy, "caller", 1, 500, 0) + admit(policy, "caller", 1, 500, 10 * MILLISECOND);

        assertThat(admitted).isBetween(1_000L, 1_001L);
    }

    private long admit(Policy policy, String caller, int instances, int requests, long gap) {
        long admitted = 0;
        for (int i = 0; i < requests; i++) {
            Engine engine = engines.get(random.nextInt(instances));
            admitted += Charging.acquire(engine, policy, ClientKey.of(ClientKey.Kind.TEXT, caller), 1, Duration.ZERO)
                            .allowed()
                    ? 1
                    : 0;
            clock.advance(gap);
            engines.forEach(Engine::maintain);
        }
        return admitted;
    }
}
