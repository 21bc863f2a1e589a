package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;

/**
 * One key's usage of one limit, and the arithmetic of the limit's algorithm. Under every algorithm, a charge fits when
 * the level is at most the charge's threshold. Only {@link #step} also exists in Lua; what a state means to a caller is
 * worked out here for both stores.
 *
 * <p>Each subclass says what the three numbers mean; all are zero for a fresh key. They are doubles because Lua's
 * numbers are, so that the same operations give the same bits in both.
 */
public abstract sealed class CounterState permits SlidingWindow, FixedWindow, Bucket, SlidingLog {

    double stamp;
    double level;
    double extra;

    public static CounterState of(Limit limit) {
        return switch (limit.algorithm()) {
            case SLIDING_WINDOW -> new SlidingWindow();
            case FIXED_WINDOW -> new FixedWindow();
            case TOKEN_BUCKET, LEAKY_BUCKET -> new Bucket();
            case SLIDING_LOG -> new SlidingLog();
        };
    }

    static double threshold(Limit limit, long amount, long maxDelay) {
        return switch (limit.algorithm()) {
            case TOKEN_BUCKET, LEAKY_BUCKET -> Bucket.highestLevel(limit, amount, maxDelay);
            default -> (double) (limit.count() - amount);
        };
    }

    public final void load(double stamp, double level, double extra) {
        this.stamp = stamp;
        this.level = level;
        this.extra = extra;
    }

    /** Writes the charge's result into it. The state changes only if the charge fits and {@code keep} is true. */
    final void apply(Charge charge, long now, boolean keep, Store issuer) {
        double oldStamp = stamp;
        double oldLevel = level;
        double oldExtra = extra;
        boolean fits = step(charge, now);
        if (fits && keep) {
            updateEntries(charge);
        }
        describe(charge, fits, now, issuer);
        if (!(fits && keep)) {
            load(oldStamp, oldLevel, oldExtra);
        }
    }

    /** Writes into the charge what this state, the one after its step, means for it. */
    public final void describe(Charge charge, boolean fits, long now, Store issuer) {
        Limit limit = charge.limit();
        long remaining = limit.count() == 0 ? 0 : Math.max(0, remaining(charge, now));
        if (fits) {
            charge.allow(remaining, now, Math.max(now, resetAt(limit, now)), Charge.Source.STORE, issuer);
            charge.delay = delay(charge);
            charge.stamp = refundStamp(charge);
            if (remaining == 0 && limit.count() > 0) {
                charge.retryIn = waitFor(threshold(limit, 1, charge.maxDelay()), limit, now);
            }
        } else if (charge.neverFits()) {
            charge.refuse(remaining, Charge.NEVER, now, Charge.Source.STORE);
            charge.resetAt = Math.max(now, resetAt(limit, now));
        } else {
            charge.refuse(remaining, Math.max(1, waitFor(charge.threshold(), limit, now)), now, Charge.Source.STORE);
        }
    }

    /** Moves the three numbers to the present, adds the charge if it fits, and tells whether it does. */
    abstract boolean step(Charge charge, long now);

    /** How long until the level has fallen to the threshold. */
    abstract long waitFor(double threshold, Limit limit, long now);

    abstract long resetAt(Limit limit, long now);

    /** Records a charge that is kept, for an algorithm that has entries beside the three numbers. */
    void updateEntries(Charge charge) {}

    int entryBytes() {
        return 0;
    }

    long remaining(Charge charge, long now) {
        return charge.limit().count() - (long) level;
    }

    long delay(Charge charge) {
        return 0;
    }

    /** What a later refund must quote to reach this charge. */
    long refundStamp(Charge charge) {
        return (long) stamp;
    }

    /** When the state stops mattering, given the charge that it has just kept. */
    long expiresAt(Charge charge) {
        return charge.resetAt;
    }

    static boolean fits(Charge charge, double level) {
        return !charge.action().asks() || level <= charge.threshold();
    }

    /** What the charge adds to the level. */
    static double added(Charge charge, boolean fits) {
        return fits && charge.action() != Action.PEEK ? (double) charge.amount() : 0;
    }
}
