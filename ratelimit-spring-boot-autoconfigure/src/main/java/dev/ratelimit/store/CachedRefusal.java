package dev.ratelimit.store;

/**
 * A charge that was refused, or that took the last permit.
 *
 * @param generation the cache's, which voids all its entries by starting another
 */
record CachedRefusal(Charge charge, long learnedAt, int generation) {

    static final int BYTES = 136;

    /** Whether the next charge would be refused, unless room has been made meanwhile. */
    boolean bars(Charge next, long now) {
        return now >= learnedAt
                && now - learnedAt < charge.retryIn
                && next.amount() >= (charge.fits ? 1 : charge.amount())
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
