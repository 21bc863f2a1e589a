package dev.ratelimit.engine;

import static dev.ratelimit.policy.RatePeriod.MILLISECOND;
import static dev.ratelimit.policy.RatePeriod.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.SharedMemory;
import dev.ratelimit.support.SimulatedScheduler;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Fifty engines with their leases, shards and refusal caches, on one clock. They share the memory store, which
 * decides as Redis does, and each request to it is counted as a call.
 */
class FleetSimulationTest {

    private static final int INSTANCES = 50;
    private static final long PERIOD = 10 * SECOND;
    private static final int PERIODS = 4;

    enum Load {
        EVEN,
        SKEWED,
        STOP_START;

        int instance(Random random, long elapsed) {
            return switch (this) {
                case EVEN -> random.nextInt(INSTANCES);
                case SKEWED -> (int) (Math.pow(random.nextDouble(), 6) * INSTANCES);
                // Two instances at a time have all the traffic, for 170 ms, and then none.
                case STOP_START -> (int) ((elapsed / (170 * MILLISECOND) * 2 + random.nextInt(2)) % INSTANCES);
            };
        }
    }

    private final TestClock clock = new TestClock();
    private final SharedMemory shared = new SharedMemory(clock, INSTANCES);
    private final List<Engine> engines = new ArrayList<>();

    private long sweptAt;

    @BeforeEach
    void startInstances() {
        clock.set("2030-03-10T10:00:00Z");

        for (int i = 0; i < INSTANCES; i++) {
            // Not started, so that the simulation does their background work, on its own clock.
            engines.add(new Engine(
                    shared,
                    null,
                    new KeyStates(clock),
                    new SimulatedScheduler(clock).forEngine(job -> 0),
                    0,
                    event -> {}));
        }
    }

    @AfterEach
    void stopInstances() {
        engines.forEach(Engine::close);
    }

    static Stream<Object[]> scenarios() {
        return Stream.of("exact", "leased", "sharded", "eventual")
                .flatMap(kind -> Stream.of(Load.values())
                        .flatMap(load -> Stream.of(
                                        Algorithm.SLIDING_WINDOW, Algorithm.TOKEN_BUCKET, Algorithm.FIXED_WINDOW)
                                .flatMap(algorithm -> (kind.equals("leased")
                                                ? Stream.of(1_000, 20_000)
                                                : Stream.of(1_000))
                                        .map(count -> new Object[] {kind, load, algorithm, count}))));
    }

    /** Demand is 1.25 times the limit: little enough that a stranded permit is a lost one. */
    @ParameterizedTest
    @MethodSource("scenarios")
    void anOverloadedLimitIsNeverPassedAndNearlyReached(String kind, Load load, Algorithm algorithm, int count) {
        DistributionOptions distribution = kind.equals("leased")
                ? Stores.leased()
                : kind.equals("sharded")
                        ? Stores.sharded(8)
                        : kind.equals("eventual")
                                ? new DistributionOptions(OnFailure.LOCAL, Consistency.EVENTUAL, 1)
                                : DistributionOptions.DEFAULT;
        // A small bucket, so that the run is not spent on emptying it.
        long burst = algorithm == Algorithm.TOKEN_BUCKET ? count / 2 : 0;
        Policy policy = Policies.of(count + "/10s")
                .algorithm(algorithm)
                .burst(burst)
                .distribution(distribution)
                .build();
        Policy ideal =
                Policies.of(count + "/10s").algorithm(algorithm).burst(burst).build();
        Random random = new Random(count + load.name().hashCode());
        long requests = 5L * PERIODS * count / 4;
        long admitted = 0;
        long possible = 0;
        try (Engine alone = new Engine(null, clock, 0, event -> {})) {
            for (long i = 0; i < requests; i++) {
                admitted += allows(load.instance(random, i * PERIODS * PERIOD / requests), policy, ClientKey.GLOBAL)
                        ? 1
                        : 0;
                possible += Charging.acquire(alone, ideal, ClientKey.GLOBAL, 1, Duration.ZERO)
                                .allowed()
                        ? 1
                        : 0;
                advance(PERIODS * PERIOD / requests);
            }
        }
        report(kind + " " + load + " " + algorithm + " " + count, 100.0 * admitted / possible, requests);
        // Each shard's window starts at its own first request, and rounds for itself.
        long rounding = kind.equals("sharded") && algorithm == Algorithm.SLIDING_WINDOW
                ? 8
                : kind.equals("eventual") ? possible / 20 : 0;
        assertThat(admitted).isBetween(kind.equals("exact") ? possible : (long) (possible * 0.95), possible + rounding);
        assertThat(admitted)
                .isLessThanOrEqualTo((long) PERIODS * count + burst + (kind.equals("eventual") ? rounding : 0));
    }

    /** The worst case for {@code eventual}: every instance knows the key, and it is spent before any reports. */
    @ParameterizedTest
    @ValueSource(ints = {0, 500, 850})
    void aBurstOnEveryInstanceAtOncePassesAnEventualLimitByAtMostFivePercent(int before) {
        Policy policy = Policies.of("1000/h")
                .distribution(new DistributionOptions(OnFailure.LOCAL, Consistency.EVENTUAL, 1))
                .build();
        long admitted = 0;
        for (int i = 0; i < 5_000; i++) {
            admitted += allows(i % INSTANCES, policy, ClientKey.GLOBAL) ? 1 : 0;
            advance(i < before ? 50 * MILLISECOND : 0);
        }
        report("eventual, a burst after " + before, admitted / 10.0, 5_000);

        assertThat(admitted).isBetween(1_000L, 1_050L);
    }

    @Test
    void eventualKeysThatAnInstanceSeesRarelyNeverWaitForTheStore() {
        Policy policy = Policies.of("1000/h")
                .distribution(new DistributionOptions(OnFailure.LOCAL, Consistency.EVENTUAL, 1))
                .build();
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            ClientKey caller = ClientKey.of(ClientKey.Kind.TEXT, "caller" + random.nextInt(2_000));
            assertThat(allows(random.nextInt(INSTANCES), policy, caller)).isTrue();
            advance(MILLISECOND);
        }
        report("eventual, 2,000 rare keys", 100, 20_000);

        assertThat(shared.calls()).isLessThan(20);
    }

    /** The worst case for leases: the limit is spent before anybody can give anything back. */
    @ParameterizedTest
    @CsvSource({"1000, 7", "1000, 30", "20000, 1", "20000, 90", "20000, 500", "20000, 2000", "20000, 6000"})
    void burstsThatMoveFromInstanceToInstanceStrandUnderFivePercent(int count, int burst) {
        Policy policy = Policies.of(count + "/h").distribution(Stores.leased()).build();
        long admitted = 0;
        for (int i = 0; i < count; i++) {
            admitted += allows(i / burst % INSTANCES, policy, ClientKey.GLOBAL) ? 1 : 0;
        }
        report("leased, " + count + " at once in bursts of " + burst, 100.0 * admitted / count, count);
        assertThat(admitted).isGreaterThanOrEqualTo(count * 95L / 100);
    }

    @Test
    void oneHotKeyWellUnderItsLimitHardlyReachesTheStore() {
        Policy policy = Policies.of("10000000/m").distribution(Stores.leased()).build();
        Random random = new Random(1);
        int requests = 200_000;
        for (int i = 0; i < requests; i++) {
            assertThat(allows(random.nextInt(INSTANCES), policy, ClientKey.GLOBAL))
                    .isTrue();
            advance(20);
        }
        report("leased, one hot key", 100, requests);
        assertThat((double) shared.calls() / requests).isLessThan(0.01);
    }

    @Test
    void manyKeysThatEachHitOneInstanceAFewTimesASecondPayOffToo() {
        Policy policy = Policies.of("1000/m").distribution(Stores.leased()).build();
        List<ClientKey> callers = IntStream.range(0, 200)
                .mapToObj(i -> ClientKey.of(ClientKey.Kind.TEXT, "caller" + i))
                .toList();
        Random random = new Random(1);
        int requests = 48_000;
        for (int i = 0; i < requests; i++) {
            int caller = random.nextInt(callers.size());
            assertThat(allows(caller % INSTANCES, policy, callers.get(caller))).isTrue();
            advance(SECOND / (4 * 200));
        }
        report("leased, 200 keys at 4/s", 100, requests);
        assertThat((double) shared.calls() / requests).isLessThan(0.3);
    }

    private boolean allows(int instance, Policy policy, ClientKey caller) {
        return Charging.acquire(engines.get(instance), policy, caller, 1, Duration.ZERO)
                .allowed();
    }

    private void advance(long micros) {
        clock.advance(micros);
        if (clock.micros() - sweptAt >= 50 * MILLISECOND) {
            sweptAt = clock.micros();
            engines.forEach(Engine::maintain);
        }
    }

    private void report(String scenario, double accuracy, long requests) {
        if (Boolean.getBoolean("simulation.print")) {
            System.out.printf(
                    "%-45s %6.2f%% of exact, %.3f calls a decision%n",
                    scenario, accuracy, (double) shared.calls() / requests);
        }
    }
}
