package dev.ratelimit.store;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.locks.LockSupport;

/** A shared store behind the refusal cache, leases and shards, which spare it work, and what stands in for it. */
public final class LayeredStore implements Store {

    private static final long CLOSING_NANOS = Duration.ofSeconds(2).toNanos();

    private final RefusalCache refusals;
    private final LeasingStore leases;
    private final WriteBehindStore writeBehind;

    public LayeredStore(SharedStore shared, KeyStates states, Ticker ticker) {
        writeBehind = new WriteBehindStore(shared, states);
        leases = new LeasingStore(new ShardingStore(writeBehind), ticker);
        refusals = new RefusalCache(leases, ticker);
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        return refusals.apply(charges);
    }

    /** The same usage, with no cached answers in front of it. */
    public Store uncached() {
        return writeBehind;
    }

    /** Has usage that was counted locally reported within milliseconds, instead of by the next {@link #sweep}. */
    public void reportOn(ScheduledExecutorService timer) {
        writeBehind.flushOn(timer);
    }

    /** Gives back idle leases, renews busy ones, and writes what is due. Call it several times a second. */
    public void sweep() {
        leases.sweep();
        writeBehind.flush();
    }

    /** Voids all leases and cached refusals, so that the next decisions are the shared store's own. */
    public void forget() {
        leases.forget();
        refusals.forget();
    }

    /** Gives back all leases, and writes what it can of the rest. */
    public void close() {
        leases.close();
        long giveUpAt = System.nanoTime() + CLOSING_NANOS;
        while (writeBehind.flush() && giveUpAt - System.nanoTime() > 0) {
            LockSupport.parkNanos(1_000_000);
        }
    }
}
