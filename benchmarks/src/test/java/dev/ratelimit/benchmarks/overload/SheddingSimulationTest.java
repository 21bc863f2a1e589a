package dev.ratelimit.benchmarks.overload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.benchmarks.overload.Simulation.Request;
import dev.ratelimit.overload.Priority;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Adaptive concurrency in virtual time, with its one default, beside Netflix's Gradient2. */
class SheddingSimulationTest {

    private static Stream<Simulation> runs(Situation situation) {
        return LongStream.rangeClosed(101, situation == Situation.THE_SAME_FOR_AN_HOUR ? 101 : 103)
                .mapToObj(seed -> situation.with(seed).run(Simulation::ours));
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "THREE_TIMES_CAPACITY",
                "THE_SAME_FOR_AN_HOUR",
                "WORK_SLOWS_DOWN",
                "OVERLOADED_FROM_THE_START",
                "CLIENTS_RETRY_THREE_TIMES",
                "CAPACITY_RETURNS"
            })
    void underOverloadItServesWhatIsPossibleAtHalfOfGradient2sLatency(Situation situation) {
        double theirs = situation.with(101).run(Simulation::gradient2).p99();

        assertThat(runs(situation)).allSatisfy(run -> {
            assertThat(run.goodput()).isGreaterThan(0.95);
            assertThat(run.p99()).isLessThan(theirs / 2);
        });
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "FIVE_A_SECOND",
                "JUST_OVER_CAPACITY",
                "NINE_TENTHS_OF_CAPACITY",
                "A_LARGE_POOL",
                "UNEVEN_WORK",
                "STREAMS_IN_AN_OVERLOAD"
            })
    void itServesWhatIsPossibleAtOtherSizesAndShapes(Situation situation) {
        assertThat(runs(situation).mapToDouble(Simulation::goodput).average().orElseThrow())
                .isGreaterThan(0.95);
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "FAST_AND_SLOW_ROUTES",
                "A_DEPENDENCY_SLOWS_DOWN",
                "PAUSES_AT_HALF_LOAD",
                "A_DEPENDENCY_TAKES_SECONDS",
                "A_DEPENDENCY_SLOWS_GRADUALLY",
                "LONG_STREAMS",
                "HALF_THE_ROUTES_ARE_SLOW",
                "WARMING_UP"
            })
    void itShedsNothingFromAHealthyService(Situation situation) {
        assertThat(runs(situation)).allSatisfy(run -> {
            assertThat(run.count(request -> request.shed)).isZero();
            assertThat(run.shareInTime(any -> true)).isGreaterThan(0.95);
        });
    }

    @Test
    void aQueueForOneRouteAmongQuickOnesIsBroughtUnderControl() {
        assertThat(runs(Situation.ONLY_ONE_ROUTE_IS_CONTENDED))
                .allSatisfy(run -> assertThat(run.shareInTime(
                                request -> !request.needsNoSlot && !request.shed && request.arrivedAt > 60))
                        .isGreaterThan(0.9));
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 5})
    void criticalRequestsPass(int timesCapacity) {
        Simulation run = run(500 * timesCapacity, random -> {
            Request request = Simulation.request(random.nextInt(100_000));
            request.priority = random.nextInt(10) == 0 ? Priority.CRITICAL : Priority.NORMAL;
            return request;
        });

        assertThat(run.shareInTime(request -> request.priority == Priority.CRITICAL))
                .isGreaterThan(0.99);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 5})
    void theTenantThatSendsMostIsShedBeforeTheOthers(int timesCapacity) {
        Simulation run = run(
                500 * timesCapacity,
                random -> Simulation.request(random.nextDouble() < 0.5 / timesCapacity ? 1 + random.nextInt(19) : 0));

        assertThat(run.shareInTime(request -> request.caller > 0)).isGreaterThan(0.95);
        assertThat(run.goodput()).isGreaterThan(0.95);
    }

    @ParameterizedTest
    @ValueSource(ints = {101, 102, 103, 104, 105})
    void onceItShedsForASmallSlowPoolFewAnswersAreLate(int seed) {
        Simulation service = new Simulation(seed);
        service.rate = time -> 100;
        service.slots = time -> 4;
        service.work = time -> time < 2 ? 0.02 : 0.2;
        service.spread = 0.02;
        service.deadline = 1;
        service.seconds = 25;

        service.run(Simulation::ours);

        assertThat(service.shareInTime(request -> !request.shed && request.arrivedAt > 5))
                .isGreaterThan(0.95);
    }

    @Test
    void equalTenantsAllGetTheirShare() {
        Simulation run = run(1_500, random -> Simulation.request(random.nextInt(20)));

        assertThat(LongStream.range(0, 20))
                .allMatch(tenant -> run.shareInTime(request -> request.caller == tenant) > 0.25);
    }

    /** Shedding at random, with as many first calls, would complete under half of them. */
    @Test
    void journeysOfFiveCallsComplete() {
        Simulation run = run(500, random -> {
            Request request = Simulation.request(random.nextInt(100_000));
            request.callsLeft = 4;
            return request;
        });

        assertThat(run.count(request -> request.callsLeft == 0 && !request.shed) / run.seconds)
                .as("of 100 a second that fit")
                .isGreaterThan(75);
    }

    private static Simulation run(int perSecond, Function<SplittableRandom, Request> clients) {
        Simulation service = new Simulation(101);
        service.rate = time -> perSecond;
        service.clients = clients;
        return service.run(Simulation::ours);
    }
}
