package dev.ratelimit.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.policy.Consistency;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Serves {@code consistency: leased} limits from a {@link Lease} for each account. */
final class LeasingStore implements Store {

    private static final int MAX_LEASES = 200_000;

    /** So that sweeps never crowd decisions out of the way to Redis. */
    private static final int MOST_SWEPT = 2_000;

    private final Store store;
    private final Ticker ticker;
    private final Cache<Account, Lease> leases = Caffeine.newBuilder()
            .maximumSize(MAX_LEASES)
            .executor(Runnable::run)
            .build();

    /** The leases with permits in hand. One that the cache evicts stays here until it has given them back. */
    private final Set<Lease> holding = ConcurrentHashMap.newKeySet();

    LeasingStore(Store store, Ticker ticker) {
        this.store = store;
        this.ticker = ticker;
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            if (isLeased(charges.get(i))) {
                return Scatter.apply(charges, this::storeOf);
            }
        }
        return store.apply(charges);
    }

    private static boolean isLeased(Charge charge) {
        return charge.limit().sharing().consistency() == Consistency.LEASED;
    }

    private Store storeOf(Charge charge) {
        if (!isLeased(charge)) {
            return store;
        }
        Lease lease = leases.getIfPresent(charge.account());
        if (lease != null) {
            return lease;
        }
        return holding.size() < MAX_LEASES
                ? leases.get(charge.account(), account -> new Lease(store, ticker, holding))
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
