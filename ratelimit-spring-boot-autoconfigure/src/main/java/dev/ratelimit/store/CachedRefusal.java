package dev.ratelimit.store;

import org.jspecify.annotations.Nullable;

/**
 * A charge that was refused, or that took the last permit.
 *
 * @param generation the cache's, which voids all its entries by starting another
 * @param cheapest an earlier one for a smaller amount, which a refusal of a large cost must not make us forget
 */
record CachedRefusal(
        Charge charge,
        long learnedAt,
        int generation,
        @Nullable CachedRefusal cheapest) {

    static final int BYTES = 136;

    static CachedRefusal of(Charge charge, long now, int generation, @Nullable CachedRefusal before) {
        CachedRefusal earlier = before == null || before.cheapest == null ? before : before.cheapest;
        boolean stillTrue =
                earlier != null && earlier.amount() < leastRefused(charge) && earlier.amount() > charge.remaining;
        return new CachedRefusal(charge.copy(), now, generation, stillTrue ? earlier : null);
    }

    private static long leastRefused(Charge charge) {
        return charge.fits ? 1 : charge.amount();
    }

    /** The least that does not fit. */
    long amount() {
        return leastRefused(charge);
    }

    /** Whether the next charge would be refused, unless room has been made meanwhile. */
    boolean bars(Charge next, long now) {
        return now >= learnedAt
                && now - learnedAt < charge.retryIn
                && next.amount() >= amount()
                && next.maxDelay() == charge.maxDelay()
                && next.limit().count() == charge.limit().count()
                && next.limit().capacity() == charge.limit().capacity();
    }

    /** Whether a charge that it bars is so like it, and so soon after, that the store need not be asked. */
    boolean answers(Charge next, long now) {
        return now - learnedAt < RefusalCache.TRUSTED_FOR && !charge.fits && next.amount() == charge.amount();
    }

    void refuse(Charge next, long now) {
        long age = now - learnedAt;
        boolean never = charge.retryIn == Charge.NEVER;
        next.refuse(charge.remaining, never ? Charge.NEVER : charge.retryIn - age, charge.at + age, charge.source);
        if (never) {
            next.resetAt = charge.resetAt;
        }
    }
}
