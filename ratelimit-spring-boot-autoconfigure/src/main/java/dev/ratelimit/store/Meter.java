package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Span;
import org.jspecify.annotations.Nullable;

/**
 * An algorithm's arithmetic. For every one, a charge fits when the account's level is at most the charge's
 * {@link #room}. Only the step from one {@link Reading} to the next also exists in Lua; what a reading means to a
 * caller is worked out here for both stores.
 */
public abstract sealed class Meter permits Meter.Counter, SlidingLog {

    /** Keeps sums of times inside a long, however deep a debt is. */
    static final double LONGEST_WAIT = 3_650.0 * Span.DAY;

    public static Meter of(Limit limit) {
        return switch (limit.algorithm()) {
            case SLIDING_WINDOW -> SlidingWindow.METER;
            case FIXED_WINDOW -> FixedWindow.METER;
            case TOKEN_BUCKET, LEAKY_BUCKET -> Bucket.METER;
            case SLIDING_LOG -> SlidingLog.METER;
        };
    }

    /** The highest level at which the charge fits. */
    public final double room(Charge charge) {
        return charge.neverFits() ? -1 : room(charge.limit(), charge.amount(), charge.patience());
    }

    /** What the reading means for the charge, with a receipt that leads back to {@code store}. */
    public final Outcome outcome(Charge charge, Reading reading, long now, Store store) {
        Limit limit = charge.limit();
        long remaining = limit.count() == 0 ? 0 : Math.max(0, remaining(charge, reading, now));
        long resetAt = Math.max(now, resetAt(limit, reading, now));
        if (reading.fits()) {
            boolean spent = remaining == 0 && limit.count() > 0;
            long next = spent ? waitFor(room(limit, 1, charge.patience()), limit, reading, now) : 0;
            Receipt receipt = new StampedReceipt(store, charge, stamp(limit, reading, now));
            return new Outcome(
                    true, remaining, delay(charge, reading, now), next, now, resetAt, Outcome.Source.STORE, receipt);
        }
        if (charge.neverFits()) {
            return new Outcome(false, remaining, 0, Outcome.NEVER, now, resetAt, Outcome.Source.STORE, Receipt.NONE);
        }
        long wait = Math.max(1, waitFor(room(charge), limit, reading, now));
        return Outcome.refused(remaining, wait, now, Outcome.Source.STORE);
    }

    double room(Limit limit, long amount, long patience) {
        return (double) (limit.count() - amount);
    }

    long remaining(Charge charge, Reading reading, long now) {
        return charge.limit().count() - (long) reading.level();
    }

    long delay(Charge charge, Reading reading, long now) {
        return 0;
    }

    /** What a later refund must quote to reach this charge. */
    long stamp(Limit limit, Reading reading, long now) {
        return (long) reading.stamp();
    }

    /** How long until the level has fallen to {@code room}. */
    abstract long waitFor(double room, Limit limit, Reading reading, long now);

    abstract long resetAt(Limit limit, Reading reading, long now);

    /** A meter whose reading is the whole of an account's state. Its twin is in {@code counters.lua}. */
    public abstract static sealed class Counter extends Meter permits SlidingWindow, FixedWindow, Bucket {

        /** The reading after the charge, given the one last stored. */
        public abstract Reading step(@Nullable Reading stored, Charge charge, long now);

        /** When the reading stops mattering. */
        public long expiresAt(Limit limit, Reading reading, long now) {
            return resetAt(limit, reading, now);
        }

        final boolean fits(Charge charge, double level) {
            return !charge.action().asks() || level <= room(charge);
        }

        /** What the charge adds to the level. */
        static double added(Charge charge, boolean fits) {
            return fits && charge.action() != Action.PEEK ? (double) charge.amount() : 0;
        }
    }
}
