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
        if (charges.size() == 1) {
            decideAlone(charges.get(0), now);
            return DONE;
        }
        while (!lockAndDecide(charges, null, now)) {
            charges.forEach(Charge::refreshState);
        }
        return DONE;
    }

    private void decideAlone(Charge charge, long now) {
        KeyState key = charge.state().key();
        key.lock();
        try {
            if (!key.isRemoved()) {
                apply(charge, now, charge.action().changesUsage());
                return;
            }
        } finally {
            key.unlock();
        }
        charge.refreshState();
        decideAlone(charge, now);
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
        next.lock();
        try {
            return lockAndDecide(charges, next, now);
        } finally {
            next.unlock();
        }
    }

    private static boolean precedes(KeyState one, KeyState other) {
        return one != other && one.key().compareTo(other.key()) < 0;
    }

    private void decide(List<? extends Charge> charges, long now) {
        Action action = charges.get(0).action();
        if (action == Action.TAKE) {
            charges.forEach(charge -> apply(charge, now, false));
        }
        if (action != Action.TAKE || Charge.allFit(charges)) {
            charges.forEach(charge -> apply(charge, now, action.changesUsage()));
        }
    }

    private void apply(Charge charge, long now, boolean keep) {
        LimitState state = charge.state();
        CounterState counter = state.counter;
        if (counter == null || charge.action() == Action.RESET) {
            counter = CounterState.of(charge.limit());
            state.counter = counter;
        }
        counter.apply(charge, now, keep, this);
        if (keep && charge.fits) {
            state.key().keepUntil(counter.expiresAt(charge.limit(), now));
        }
    }
}
