package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RollingCounterTest {

    @Test
    void historyHoldsTheLatestSecondsOldestFirst() {
        RollingCounter tally = new RollingCounter();
        for (int second = 1; second <= 400; second++) {
            for (int i = 0; i < second; i++) {
                tally.increment();
            }
            tally.nextSecond();
        }
        tally.increment();

        assertThat(tally.history(1)).hasSize(180).startsWith(221, 222).endsWith(399, 400);
        assertThat(tally.history(2)).hasSize(90).endsWith(399 + 400);
        assertThat(tally.latest(2)).isEqualTo(399 + 400 + 1);
    }
}
