package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps usage in each key's own {@link KeyState}. */
public final class MemoryStore implements Store {

    private final Ticker ticker;

    public MemoryStore(Ticker ticker) {
        this.ticker = ticker;
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        long now = ticker.micros();
        while (!lockAndDecide(charges, null, now)) {
            charges.forEach(Charge::refreshState);
        }
        return DONE;
    }

    /**
     * Locks the keys that come after {@code locked}, in their order so that no two decisions deadlock.
     *
     * @return false if a key's state has been removed, where a charge would be lost
     */
    private boolean lockAndDecide(List<? extends Charge> charges, @Nullable KeyState locked, long now) {
        KeyState next = null;
        for (int i = 0; i < charges.size(); i++) {
            KeyState key = charges.get(i).state().key();
            if (key.isRemoved()) {
                return false;
            }
            if ((locked == null || precedes(locked, key)) && (next == null || precedes(key, next))) {
                next = key;
            }
        }
        if (next == null) {
            decide(charges, now);
            return true;
        }
        synchronized (next) {
            return lockAndDecide(charges, next, now);
        }
    }

    private static boolean precedes(KeyState one, KeyState other) {
        return one != other && one.key().compareTo(other.key()) < 0;
    }

    private void decide(List<? extends Charge> charges, long now) {
        Action action = charges.get(0).action();
        if (action == Action.TAKE && charges.size() > 1) {
            applyEach(charges, now, false);
            if (!Charge.allFit(charges)) {
                return;
            }
        }
        applyEach(charges, now, action != Action.PEEK && action != Action.RESET);
    }

    private void applyEach(List<? extends Charge> charges, long now, boolean keep) {
        for (int i = 0; i < charges.size(); i++) {
            Charge charge = charges.get(i);
            LimitState state = charge.state();
            if (state.counter == null || charge.action() == Action.RESET) {
                state.counter = CounterState.of(charge.limit());
            }
            state.counter.apply(charge, now, keep, this);
            if (keep && charge.fits) {
                state.key().keepUntil(state.counter.expiresAt(charge));
            }
        }
    }
}
