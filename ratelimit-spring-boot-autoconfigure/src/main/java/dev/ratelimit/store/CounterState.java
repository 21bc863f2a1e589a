package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import java.util.Arrays;
import java.util.stream.DoubleStream;

/**
 * One key's usage of one limit, and the arithmetic of the limit's algorithm. Under every algorithm, a charge fits when
 * the level is at most the charge's threshold. Only {@link #followClock} and {@link #step} also exist in Lua; what a
 * state means to a caller is worked out here for both stores.
 *
 * <p>Each subclass says what the three numbers and the pairs mean; a fresh key has zeros and no pairs. They are doubles
 * because Lua's numbers are, so that the same operations give the same bits in both.
 */
public abstract sealed class CounterState
        permits BanCheck, SlidingWindow, SlidingCounter, FixedWindow, TokenBucket, SlidingLog {

    public static final double[] NO_PAIRS = {};

    /** A state that is further ahead than this was written before the clock stepped back. */
    static final long CLOCK_TOLERANCE = RatePeriod.SECOND;

    double stamp;
    double level;
    double extra;

    /** Replaced and never changed, so that copies can share it. */
    double[] pairs = NO_PAIRS;

    public static CounterState of(Limit limit) {
        if (limit.isBan()) {
            return new BanCheck();
        }
        return switch (limit.algorithm()) {
            case SLIDING_WINDOW -> new SlidingWindow();
            case SLIDING_COUNTER -> new SlidingCounter();
            case FIXED_WINDOW -> new FixedWindow();
            case TOKEN_BUCKET -> new TokenBucket();
            case LEAKY_BUCKET -> new LeakyBucket();
            case SLIDING_LOG -> new SlidingLog();
        };
    }

    static double threshold(Limit limit, long amount, long maxDelay) {
        return switch (limit.algorithm()) {
            case TOKEN_BUCKET, LEAKY_BUCKET -> TokenBucket.highestLevel(limit, amount, maxDelay);
            default -> (double) (limit.count() - amount);
        };
    }

    public final void load(double stamp, double level, double extra, double[] pairs) {
        this.stamp = stamp;
        this.level = level;
        this.extra = extra;
        this.pairs = pairs;
    }

    /** The three numbers, and then the pairs. */
    public final double[] numbers() {
        return DoubleStream.concat(DoubleStream.of(stamp, level, extra), Arrays.stream(pairs))
                .toArray();
    }

    CounterState copy(Limit limit) {
        CounterState copy = of(limit);
        copy.load(stamp, level, extra, pairs);
        return copy;
    }

    /** Writes the charge's result into it. The charge is recorded only if it fits and {@code keep} is true. */
    final void apply(Charge charge, long now, boolean keep, Store issuer) {
        if (charge.action() != Action.PEEK) {
            followClock(charge.limit(), now);
        }
        double oldStamp = stamp;
        double oldLevel = level;
        double oldExtra = extra;
        double[] oldPairs = pairs;
        if (charge.action() == Action.PEEK) {
            followClock(charge.limit(), now);
        }
        boolean fits = step(charge, now);
        if (fits && keep) {
            updateEntries(charge);
        }
        describe(charge, fits, now, issuer);
        if (!(fits && keep)) {
            load(oldStamp, oldLevel, oldExtra, oldPairs);
        } else if (pairs.length > oldPairs.length) {
            charge.state().updateWeight();
        }
    }

    /** Writes into the charge what this state, the one after its step, means for it. */
    public final void describe(Charge charge, boolean fits, long now, Store issuer) {
        Limit limit = charge.limit();
        long remaining = limit.count() == 0 ? 0 : remaining(charge, now);
        if (fits) {
            charge.allow(remaining, now, Math.max(now, resetAt(limit, now)), Charge.Source.STORE, issuer);
            charge.delay = delay(charge);
            charge.stamp = refundStamp(charge);
            if (remaining <= 0 && limit.count() > 0) {
                charge.retryIn = waitFor(threshold(limit, 1, charge.maxDelay()), limit, now);
                charge.resetAt = resetAtOnceSpent(charge);
            }
        } else if (charge.neverFits()) {
            charge.refuse(remaining, Charge.NEVER, now, Charge.Source.STORE);
            charge.resetAt = Math.max(now, resetAt(limit, now));
        } else {
            charge.refuse(remaining, Math.max(1, waitFor(charge.threshold(), limit, now)), now, Charge.Source.STORE);
        }
    }

    /** Moves a state that lies in the future back to the present, so that no wait is longer than the period. */
    abstract void followClock(Limit limit, long now);

    /** Lets go of the usage that no longer counts. */
    abstract void advance(Limit limit, long now);

    /** Advances to the present, adds the charge if it fits, and tells whether it does. */
    abstract boolean step(Charge charge, long now);

    /** How long until the level has fallen to the threshold. */
    abstract long waitFor(double threshold, Limit limit, long now);

    /** When the whole allowance is back, or the window ends. */
    abstract long resetAt(Limit limit, long now);

    /** When a client that has just taken the last permit should return. */
    long resetAtOnceSpent(Charge charge) {
        return charge.resetAt;
    }

    /** For permits that come back one by one: a client that waited for them all would lose the early ones. */
    static long firstUsefulTime(Charge charge) {
        long nextPermit = charge.at + charge.retryIn;
        return charge.resetAt - nextPermit > charge.limit().period().micros() / 25 ? nextPermit : charge.resetAt;
    }

    /** Records a charge that is kept, for an algorithm that has entries beside the three numbers. */
    void updateEntries(Charge charge) {}

    /**
     * Becomes a later reading of the same key. It keeps no reference to a new object unless it must, because among many
     * keys each such write makes work for the garbage collector.
     */
    void update(CounterState later) {
        stamp = later.stamp;
        level = later.level;
        extra = later.extra;
        if (!Arrays.equals(pairs, later.pairs)) {
            pairs = later.pairs;
        }
    }

    /** In powers of two, so that the budget seldom has to hear of a change. */
    int entryBytes() {
        return 2 * Double.BYTES * Integer.highestOneBit(pairs.length);
    }

    /** The permits in use, once it has advanced to this time. */
    double used(Limit limit, long now) {
        return level;
    }

    long remaining(Charge charge, long now) {
        return charge.limit().count() - (long) used(charge.limit(), now);
    }

    long delay(Charge charge) {
        return 0;
    }

    /** What a later refund must quote to reach this charge. */
    long refundStamp(Charge charge) {
        return (long) stamp;
    }

    /** When the state stops mattering. */
    long expiresAt(Limit limit, long now) {
        return resetAt(limit, now);
    }

    static boolean fits(Charge charge, double level) {
        return !charge.action().asks() || level <= charge.threshold();
    }

    /** What the charge adds to the level. */
    static double added(Charge charge, boolean fits) {
        return fits && charge.action() != Action.PEEK ? (double) charge.amount() : 0;
    }

    /** When the charge's usage happened. Usage that is written afterwards has its time as its stamp. */
    static long timeOf(Charge charge, long now) {
        boolean afterwards = charge.action() == Action.SETTLE && charge.amount() > 0 && charge.stamp > 0;
        return afterwards ? Math.min(now, charge.stamp) : now;
    }
}
