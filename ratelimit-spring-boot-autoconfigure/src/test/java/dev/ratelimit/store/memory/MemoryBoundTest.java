package dev.ratelimit.store.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Key;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestClock;
import org.junit.jupiter.api.Test;

class MemoryBoundTest {

    @Test
    void aMillionFreshKeysStayWithinTheBoundAndDoNotFreeABusySpentOne() {
        MemoryStore store = new MemoryStore(new TestClock(), 10_000 * 256);
        Limit limit = Stores.limit(Algorithm.SLIDING_WINDOW, "2/h");
        Charge busy = Charge.of(Action.TAKE, limit, Stores.key("busy"), 1);
        int admitted = 0;
        for (int i = 0; i < 1_000_000; i++) {
            store.apply(Charge.of(Action.TAKE, limit, new Key(i, i * 0x9E3779B97F4A7C15L), 1))
                    .join();
            if (i % 50 == 0 && store.apply(busy).join().fits()) {
                admitted++;
            }
        }
        assertThat(admitted).isEqualTo(2);
        assertThat(store.accounts()).isBetween(5_000L, 10_000L);
    }

    @Test
    void longLogsCountForTheirSize() {
        TestClock clock = new TestClock();
        MemoryStore store = new MemoryStore(clock, 1_000_000);
        Limit limit = Stores.limit(Algorithm.SLIDING_LOG, "1000/h");
        for (int i = 0; i < 100 * 600; i++) {
            clock.advance(1);
            store.apply(Charge.of(Action.TAKE, limit, new Key(0, i / 600), 1)).join();
        }
        assertThat(store.accounts()).isBetween(5L, 40L);
    }
}
