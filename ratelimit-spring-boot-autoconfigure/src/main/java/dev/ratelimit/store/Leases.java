package dev.ratelimit.store;

import java.util.Collections;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** This instance's leases, one for each key and limit under {@code consistency: leased}. */
public final class Leases {

    /** So that sweeps never crowd decisions out of the connection to Redis. */
    private static final int MOST_SWEPT = 2_000;

    /** Looking at thousands of leases in every sweep would cost more than their decisions do. */
    private static final int SWEEPS_PER_PASS = 5;

    private final WriteBehindStore store;
    private final KeyStates states;

    /** The leases with permits in hand. One whose key is evicted stays here until it has given them back. */
    private final Set<Lease> holding = ConcurrentHashMap.newKeySet();

    private Iterator<Lease> pass = Collections.emptyIterator();

    public Leases(WriteBehindStore store, KeyStates states) {
        this.store = store;
        this.states = states;
    }

    /** The key's lease, or the store itself if there is no room for another. */
    Store of(LimitState state) {
        Lease lease = state.lease;
        if (lease != null) {
            return lease;
        }
        return holding.size() < states.maxBytes() / (2 * Lease.BYTES)
                ? state.create(() -> state.lease, () -> state.lease = new Lease(store, states.ticker(), holding, state))
                : store;
    }

    /** Gives back what has been held too long, and renews what is in use. Call it 20 times a second. */
    public synchronized void sweep() {
        long now = states.now();
        pass = pass.hasNext() ? pass : holding.iterator();
        int checks = Math.max(MOST_SWEPT, holding.size() / SWEEPS_PER_PASS);
        for (int swept = 0; pass.hasNext() && checks > 0 && swept < MOST_SWEPT; checks--) {
            swept += pass.next().sweep(now) ? 1 : 0;
        }
    }

    /** Voids every lease; sweeps then give them back. */
    public void forget() {
        holding.forEach(Lease::expire);
    }

    /** Gives back everything now. */
    public void close() {
        holding.forEach(Lease::end);
    }
}
