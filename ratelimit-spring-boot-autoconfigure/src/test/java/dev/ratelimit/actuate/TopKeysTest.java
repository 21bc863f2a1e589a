package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.ratelimit.key.ClientKey;
import java.util.List;
import org.junit.jupiter.api.Test;

class TopKeysTest {

    private final TopKeys keys = new TopKeys();

    private static ClientKey caller(long number) {
        return ClientKey.of(ClientKey.Kind.NAME, "user" + number);
    }

    private void offer(ClientKey caller, int times) {
        for (int i = 0; i < times; i++) {
            keys.offer(caller);
        }
    }

    @Test
    void lightTrafficIsCountedExactly() {
        offer(caller(1), 3);
        offer(caller(2), 200);

        assertThat(keys.top(5)).extracting(TopKeys.Count::requests).containsExactly(200L, 3L);
    }

    /** The sample is random, but these margins are more than ten standard deviations wide. */
    @Test
    void heavyCallersStandOutAmongAMillionOthers() {
        for (int i = 1; i <= 1_000_000; i++) {
            keys.offer(caller(-i));
            offer(caller(1), i % 2);
            offer(caller(2), i % 5 == 0 ? 1 : 0);
            if (i % 10_000 == 0) {
                keys.nextSecond(false);
            }
        }

        List<TopKeys.Count> top = keys.top(Integer.MAX_VALUE);
        assertThat(top).hasSize(TopKeys.PLACES);
        assertThat(top.get(0).caller()).isEqualTo(caller(1));
        assertThat(top.get(0).requests()).isCloseTo(500_000, withinPercentage(25));
        assertThat(top.get(1).requests()).isCloseTo(200_000, withinPercentage(35));
        assertThat(top.get(2).requests()).isOne();
    }

    @Test
    void afterAFloodCountingIsExactAgain() {
        offer(caller(1), 100_000);
        keys.nextSecond(false);
        keys.nextSecond(false);

        offer(caller(2), 5);

        assertThat(keys.top(2).get(1).requests()).isEqualTo(5);
    }

    @Test
    void aCallerIsForgottenAfterAWholeQuietMinute() {
        offer(caller(1), 3);

        keys.nextSecond(true);
        assertThat(keys.top(1)).hasSize(1);
        keys.nextSecond(true);
        assertThat(keys.top(1)).isEmpty();
    }

    @Test
    void aHugeKeyIsNotKept() {
        keys.offer(ClientKey.of(ClientKey.Kind.TEXT, "x".repeat(1_000_000)));

        ClientKey kept = keys.top(1).get(0).caller();
        assertThat(kept.text()).hasSizeLessThan(200);
        assertThat(KeyLabels.label(kept, null)).isEqualTo(KeyLabels.MASK);
    }
}
