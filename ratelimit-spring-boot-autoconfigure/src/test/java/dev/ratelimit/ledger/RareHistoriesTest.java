package dev.ratelimit.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.ratelimit.store.MemoryUsageServer;
import dev.ratelimit.store.redis.RedisUsageServer;
import dev.ratelimit.testservers.RedisServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Histories that fewer than one seed in ten thousand draws, under the same {@link Ledger}. */
class RareHistoriesTest {

    @Test
    void aReservationFromBeforeTheProviderAnsweredBringsNoEvent() {
        Scenario scenario = scenario(
                quota("fixed-window", "month", "exact", 1, "25/month"),
                new Step.ProviderTrouble(false, 1_000),
                request(0, 21, 1, 2_000),
                new Step.Pause(600),
                request(0, 2, 2, 10));

        assertThatNoException().isThrownBy(() -> play(scenario));
    }

    @ParameterizedTest
    @CsvSource({"leased, 1", "eventual, 3"})
    void aLargeReservationBringsNoEventOnAnotherInstance(String consistency, int shards) {
        Scenario scenario = scenario(
                quota("fixed-window", "month", consistency, shards, null),
                request(0, 21, 1, 300),
                new Step.Pause(3),
                request(1, 2, 2, 10));

        assertThatNoException().isThrownBy(() -> play(scenario));
    }

    @ParameterizedTest
    @CsvSource({
        "sliding-window, 300d",
        "sliding-counter, 300d",
        "sliding-log, 300d",
        "token-bucket, 300d",
        "fixed-window, month"
    })
    void aRefundOfAllTheUsageOutlastsTwoRestartsThoughAnOlderReadingIsPutBackFirst(String algorithm, String period) {
        Scenario scenario = scenario(
                quota(algorithm, period, "exact", 1, null),
                request(0, 5, 0, 300),
                new Step.Pause(10),
                request(1, 2, 0, 10),
                new Step.Pause(1_000),
                new Step.Restart(true, List.of(100, 2_000)),
                new Step.Pause(400),
                new Step.Restart(true, List.of(800, 100)));

        assertThat(play(scenario)).contains("p a 0");
        try (RedisServer server = RedisServer.start();
                RedisUsageServer lua = new RedisUsageServer(server)) {
            assertThat(new Run(scenario, lua, new MemoryUsageServer()).play()).contains("p a 0");
        }
    }

    @Test
    void usageFromBeforeAnInstanceFirstReadTheKeyLeavesItOnlyItsShareOfAnOutage() {
        Options policy = new Options(
                "p", "fixed-window", 300, "month", 5, true, false, 0, 0, false, true, null, "exact", 1, "local", false);
        List<Step> steps = new ArrayList<>();
        for (int instance : List.of(0, 1, 1, 1, 1, 1)) {
            steps.addAll(List.of(request(instance, 5, 5, 0), new Step.Pause(25)));
        }
        steps.add(new Step.Restart(false, List.of(4_000, 4_000)));
        for (int i = 0; i < 150; i++) {
            steps.addAll(List.of(request(i % 2, 5, 5, 0), new Step.Pause(10)));
        }

        assertThatNoException().isThrownBy(() -> play(new Scenario(1, 2, List.of(policy), steps, true)));
    }

    /** A limit of 25 with a soft limit, whose costs are settled. */
    private static Options quota(String algorithm, String period, String consistency, int shards, String contract) {
        return new Options(
                "p",
                algorithm,
                25,
                period,
                5,
                true,
                false,
                0,
                0,
                false,
                true,
                contract,
                consistency,
                shards,
                "local",
                false);
    }

    private static Step request(int instance, int cost, int realCost, int works) {
        return new Step.Request(instance, List.of("p"), "a", cost, realCost, 200, works, -1);
    }

    private static Scenario scenario(Options policy, Step... steps) {
        return new Scenario(1, 2, List.of(policy), List.of(steps), false);
    }

    private static List<String> play(Scenario scenario) {
        return new Run(scenario, new MemoryUsageServer(), new MemoryUsageServer()).play();
    }
}
