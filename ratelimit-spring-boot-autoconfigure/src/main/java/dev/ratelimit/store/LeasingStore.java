package dev.ratelimit.store;

import dev.ratelimit.policy.Consistency;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Serves {@code consistency: leased} limits from a {@link Lease} for each key. */
final class LeasingStore implements Store {

    /** So that sweeps never crowd decisions out of the connection to Redis. */
    private static final int MOST_SWEPT = 2_000;

    private final Store store;
    private final Ticker ticker;
    private final Function<Charge, Store> storeOf = this::storeOf;

    /** The leases with permits in hand. One whose key is evicted stays here until it has given them back. */
    private final Set<Lease> holding = ConcurrentHashMap.newKeySet();

    LeasingStore(Store store, Ticker ticker) {
        this.store = store;
        this.ticker = ticker;
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            if (isLeased(charges.get(i))) {
                return FanOut.apply(charges, storeOf);
            }
        }
        return store.apply(charges);
    }

    private static boolean isLeased(Charge charge) {
        return charge.limit().distribution().consistency() == Consistency.LEASED;
    }

    private Store storeOf(Charge charge) {
        if (!isLeased(charge)) {
            return store;
        }
        LimitState state = charge.state();
        Lease lease = state.lease;
        if (lease != null) {
            return lease;
        }
        return holding.size() < state.key().owner().maxBytes() / (2 * Lease.BYTES)
                ? state.create(() -> state.lease, () -> state.lease = new Lease(store, ticker, holding))
                : store;
    }

    /** Gives back what has been held too long, and renews what is in use. */
    void sweep() {
        long now = ticker.micros();
        int swept = 0;
        for (Iterator<Lease> each = holding.iterator(); each.hasNext() && swept < MOST_SWEPT; ) {
            swept += each.next().sweep(now) ? 1 : 0;
        }
    }

    /** Voids every lease; sweeps then give them back. */
    void forget() {
        holding.forEach(Lease::expire);
    }

    /** Gives back everything now. */
    void close() {
        holding.forEach(Lease::end);
    }
}
