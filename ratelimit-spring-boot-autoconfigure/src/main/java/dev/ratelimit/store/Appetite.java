package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Span;

/**
 * Sizes a lease's slices. A slice is at most
 *
 * <ul>
 *   <li>a few times the last, and what this instance is likely to spend before it expires;
 *   <li>this instance's share of 4% of the limit, so that all instances together hold about that much;
 *   <li>its share of half of what is left, so that slices vanish as the allowance runs out.
 * </ul>
 *
 * An instance's share is its own recent use over everybody's. Guarded by its lease's lock.
 */
final class Appetite {

    private static final long LONGEST_LIFE = 3 * Span.SECOND;
    private static final double MOST_HELD = 0.04;
    private static final int GROWTH = 4;

    private long spentSinceSizing;
    private long sizedAt;
    private long lastSlice;

    /** Permits a microsecond. */
    private double pace;

    /** Own use, fading over one period. */
    private double recentUse;

    private long leftInStore;

    void spent(long amount) {
        spentSinceSizing += amount;
    }

    void learn(Outcome outcome, long spentAtOnce) {
        leftInStore = outcome.remaining();
        spent(spentAtOnce);
    }

    /** How many permits to take beyond {@code own}, with {@code held} still in hand. */
    long next(Limit limit, long own, long held, long now) {
        double elapsed = (double) Math.max(1, now - sizedAt);
        pace = spentSinceSizing / elapsed;
        recentUse = recentUse * Math.exp(-elapsed / limit.period().micros()) + spentSinceSizing;
        double share = Math.min(1, recentUse / Math.max(1, limit.capacity() - leftInStore - held));
        double wanted =
                Math.min((double) GROWTH * Math.max(lastSlice, spentSinceSizing), pace * longestLife(limit) * 0.75);
        double fair = share * Math.min(MOST_HELD * limit.capacity(), (leftInStore - own) / 2.0);
        lastSlice = (long) Math.max(0, Math.min(wanted, fair));
        spentSinceSizing = 0;
        sizedAt = now;
        return lastSlice;
    }

    /** A slice lives a few times as long as it should take to spend, so that one whose traffic stops soon goes back. */
    long lifeOf(long permits, Limit limit) {
        long longest = longestLife(limit);
        return (long) Math.min((double) longest, Math.max(longest / 10.0, 3 * permits / pace));
    }

    private static long longestLife(Limit limit) {
        return Math.min(LONGEST_LIFE, limit.period().micros());
    }
}
