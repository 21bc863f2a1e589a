package dev.ratelimit.engine;

import dev.ratelimit.store.LimitState;
import java.time.Duration;

/** One key's requests on this instance that {@code refund-when} may yet give back. */
final class PendingRefunds implements LimitState.Part {

    /** A request that has run for longer is not about to end, or never will. */
    private static final long SOON_NANOS = Duration.ofSeconds(10).toNanos();

    private int open;
    private int refunds;
    private long lastTakenAt = System.nanoTime();

    /** Returns the refunds so far. */
    synchronized int open() {
        open++;
        return refunds;
    }

    synchronized void taken() {
        lastTakenAt = System.nanoTime();
    }

    synchronized void close(boolean refunded) {
        open--;
        refunds += refunded ? 1 : 0;
    }

    /** For a request that is open itself, and opened after so many refunds. */
    synchronized boolean mayMakeRoom(int refundsBefore) {
        return refunds != refundsBefore || (open > 1 && System.nanoTime() - lastTakenAt < SOON_NANOS);
    }

    @Override
    public int bytes() {
        return 32;
    }
}
