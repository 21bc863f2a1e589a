package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A shared store behind everything that spares it work: the refusal cache, then leases, then shards. */
public final class LayeredStore implements Store {

    private final RefusalCache refusals;
    private final LeasingStore leases;

    public LayeredStore(Store shared, Ticker ticker) {
        leases = new LeasingStore(new ShardingStore(shared), ticker);
        refusals = new RefusalCache(leases, ticker);
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        return refusals.apply(charges);
    }

    /** Gives back idle leases and renews busy ones. Call it several times a second. */
    public void sweep() {
        leases.sweep();
    }

    /** Voids all leases and cached refusals, so that the next decisions are the shared store's own. */
    public void forget() {
        leases.forget();
        refusals.forget();
    }

    /** Gives back all leases. */
    public void close() {
        leases.close();
    }
}
