package dev.ratelimit.overload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StandingQueueTest {

    /** When it first reports a load, for a wait that is seen every 10 ms. */
    private static double firstLoadAt(DoubleUnaryOperator waitAt) {
        StandingQueue queue = new StandingQueue();
        return IntStream.range(0, 500)
                .mapToDouble(i -> i / 100.0)
                .filter(now -> queue.load(waitAt.applyAsDouble(now), now) > 0)
                .findFirst()
                .orElse(Double.NaN);
    }

    @Test
    void aQueueThatGrowsOrStandsIsOverloadWithinASecond() {
        assertThat(firstLoadAt(now -> now / 2)).isLessThan(1);
        assertThat(firstLoadAt(now -> 0.3)).isLessThan(1);
    }

    @Test
    void aShortQueueOrOneThatDrainsIsNot() {
        assertThat(firstLoadAt(now -> 0.06)).isNaN();
        assertThat(firstLoadAt(now -> Math.max(0, 1 - now / 2))).isNaN();
        assertThat(firstLoadAt(now -> now % 1 < 0.3 ? 0.3 : 0)).isNaN();
    }
}
