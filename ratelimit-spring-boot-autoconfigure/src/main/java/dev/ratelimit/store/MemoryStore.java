package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps usage in each key's own {@link KeyState}. */
public final class MemoryStore implements Store {

    private final Ticker ticker;
    private final MemoryAccounts accounts;

    public MemoryStore(Ticker ticker) {
        this.ticker = ticker;
        this.accounts = new MemoryAccounts(ticker);
    }

    public MemoryAccounts accounts() {
        return accounts;
    }

    @Override
    public CompletableFuture<List<Receipt>> apply(List<Charge> charges, boolean callerWaits) {
        long now = ticker.micros();
        if (charges.size() == 1) {
            return completedFuture(List.of(decideAlone(charges.get(0), now)));
        }
        List<Receipt> receipts;
        do {
            LimitState[] states = new LimitState[charges.size()];
            Arrays.setAll(states, i -> charges.get(i).state().current());
            receipts = lockAndDecide(charges, states, null, now);
        } while (receipts == null);
        return completedFuture(receipts);
    }

    private Receipt decideAlone(Charge charge, long now) {
        for (LimitState state = charge.state(); ; state = state.current()) {
            KeyState key = state.key();
            synchronized (key) {
                if (!key.isRemoved()) {
                    return apply(charge, state, now, true);
                }
            }
        }
    }

    /**
     * Locks the keys that come after {@code locked}, in their order so that no two decisions deadlock.
     *
     * @return null if a key's state has been removed, where a charge would be lost
     */
    private @Nullable List<Receipt> lockAndDecide(
            List<Charge> charges, LimitState[] states, @Nullable KeyState locked, long now) {
        KeyState next = null;
        for (LimitState state : states) {
            KeyState key = state.key();
            if (key.isRemoved()) {
                return null;
            }
            if ((locked == null || precedes(locked, key)) && (next == null || precedes(key, next))) {
                next = key;
            }
        }
        if (next == null) {
            boolean takes = charges.get(0).action().takes();
            List<Receipt> receipts = applyAll(charges, states, now, !takes);
            return takes && Receipt.allFit(receipts) ? applyAll(charges, states, now, true) : receipts;
        }
        synchronized (next) {
            return lockAndDecide(charges, states, next, now);
        }
    }

    private static boolean precedes(KeyState one, KeyState other) {
        return one != other && one.key().compareTo(other.key()) < 0;
    }

    private List<Receipt> applyAll(List<Charge> charges, LimitState[] states, long now, boolean mayTake) {
        Receipt[] receipts = new Receipt[states.length];
        Arrays.setAll(receipts, i -> apply(charges.get(i), states[i], now, mayTake));
        return List.of(receipts);
    }

    private Receipt apply(Charge charge, LimitState state, long now, boolean mayTake) {
        if (charge.action() == Action.RESET) {
            state.counter = null;
            state.forget(now);
        }
        CounterState counter = state.counter;
        if (counter == null) {
            counter = CounterState.of(charge.limit());
            state.counter = counter;
        }
        int bytes = counter.entryBytes();
        Receipt receipt = accounts.concern(charge.limit())
                ? accounts.apply(counter, charge, now, mayTake)
                : counter.apply(charge, now, mayTake, Receipt.Source.STORE);
        if (receipt.isTaken()) {
            state.key().keepUntil(counter.expiresAt(charge.limit(), now));
            if (counter.entryBytes() > bytes) {
                state.updateWeight();
            }
        }
        return receipt;
    }
}
