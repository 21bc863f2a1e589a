package dev.ratelimit.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.support.Stores;
import dev.ratelimit.support.TestClock;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MemoryBoundTest {

    private final TestClock clock = new TestClock();
    private final MemoryStore store = new MemoryStore(clock);

    private boolean take(KeyStates states, Limit limit, ClientKey key) {
        return store.apply(new Charge(Action.TAKE, limit, states.get(key).limit(limit.name()), 1))
                .join()
                .fits();
    }

    private static ClientKey text(String text) {
        return ClientKey.of(ClientKey.Kind.TEXT, text);
    }

    @Test
    void aMillionFreshKeysStayWithinTheBoundAndDoNotFreeABusySpentOne() {
        KeyStates states = new KeyStates(clock, 10_000 * 256);
        Limit limit = Stores.limit(Algorithm.SLIDING_WINDOW, "2/h");
        int admitted = 0;

        for (int i = 0; i < 1_000_000; i++) {
            take(states, limit, text("key" + i));
            if (i % 50 == 0 && take(states, limit, text("busy"))) {
                admitted++;
            }
        }

        assertThat(admitted).isEqualTo(2);
        assertThat(states.size()).isBetween(5_000L, 10_000L);
    }

    @Test
    void longLogsCountForTheirSize() {
        KeyStates states = new KeyStates(clock, 1_000_000);
        Limit limit = Stores.limit(Algorithm.SLIDING_LOG, "1000/h");

        for (int i = 0; i < 100 * 600; i++) {
            clock.advance(1);
            take(states, limit, text("key" + i / 600));
        }

        assertThat(states.size()).isBetween(5L, 40L);
    }

    @Test
    void aLongKeyIsCountedWithoutItsTextBeingKept() {
        KeyStates states = new KeyStates(clock);
        Limit limit = Stores.limit(Algorithm.SLIDING_WINDOW, "1/h");
        String huge = "k".repeat(2_000_000);

        assertThat(Stream.of("a", "b", "a").map(end -> take(states, limit, text(huge + end))))
                .containsExactly(true, true, false);
        assertThat(states.get(text(huge + "a")).key().text()).isEmpty();
    }

    @Test
    void aKeyIsForgottenOnceItsUsageStopsMatteringAndNoSooner() {
        KeyStates states = new KeyStates(clock);
        take(states, Stores.limit(Algorithm.FIXED_WINDOW, "1/s"), text("brief"));
        take(states, Stores.limit(Algorithm.SLIDING_LOG, "1/h"), text("lasting"));

        clock.advance(RatePeriod.MINUTE);
        states.sweep();
        assertThat(states.size()).isEqualTo(1);

        clock.advance(RatePeriod.HOUR);
        states.sweep();
        assertThat(states.size()).isZero();
    }

    @Test
    void aChargeWhoseKeyWasForgottenMeanwhileIsStillCounted() {
        KeyStates states = new KeyStates(clock);
        Limit limit = Stores.limit(Algorithm.SLIDING_WINDOW, "1/h");
        Charge slow = new Charge(Action.TAKE, limit, states.get(text("a")).limit(limit.name()), 1);
        clock.advance(RatePeriod.MINUTE);
        states.sweep();

        assertThat(store.apply(slow).join().fits()).isTrue();
        assertThat(take(states, limit, text("a"))).isFalse();
    }
}
