package dev.ratelimit.store;

import java.util.List;

/**
 * What one limit says to one charge. Times are in microseconds, on the store's clock.
 *
 * @param fits whether this limit has room; the charge was applied only if all those sent with it fit too
 * @param remaining what is left, counting the charge if it fits
 * @param delay how long until the charge's booked turn
 * @param retryIn how long until a refused charge would fit, or {@link #NEVER}; after a charge that took the last
 *     permit, how long until there is another
 */
public record Outcome(
        boolean fits, long remaining, long delay, long retryIn, long at, long resetAt, Source source, Receipt receipt) {

    public static final long NEVER = Long.MAX_VALUE;

    /** Stands for a limit that was not asked, because another had refused already. */
    public static final Outcome UNASKED = new Outcome(true, Long.MAX_VALUE, 0, 0, 0, 0, Source.STORE, Receipt.NONE);

    /** Who decided. */
    public enum Source {
        /** The configured store. */
        STORE,
        /** This instance's memory, in place of Redis. */
        LOCAL,
        /** Nobody: Redis is unusable, and the policy fails open or closed. */
        NONE
    }

    static Outcome allowed(long remaining, long at, long resetAt, Source source, Receipt receipt) {
        return new Outcome(true, remaining, 0, 0, at, resetAt, source, receipt);
    }

    /** A refusal that a wait will end. */
    public static Outcome refused(long remaining, long wait, long at, Source source) {
        return new Outcome(false, remaining, 0, wait, at, at + wait, source, Receipt.NONE);
    }

    public static boolean allFit(List<Outcome> outcomes) {
        for (int i = 0; i < outcomes.size(); i++) {
            if (!outcomes.get(i).fits) {
                return false;
            }
        }
        return true;
    }

    public boolean asked() {
        return remaining != UNASKED.remaining;
    }

    public boolean degraded() {
        return source != Source.STORE;
    }

    Outcome with(long remaining, Receipt receipt) {
        return new Outcome(fits, remaining, delay, retryIn, at, resetAt, source, receipt);
    }

    Outcome from(Source source) {
        return new Outcome(fits, remaining, delay, retryIn, at, resetAt, source, receipt);
    }
}
