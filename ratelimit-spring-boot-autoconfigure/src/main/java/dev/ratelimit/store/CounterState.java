package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/**
 * One key's usage of one limit, and the arithmetic of the limit's algorithm. Under every algorithm, a charge fits when
 * the level is at most the charge's threshold. The steps that change a state also exist in Lua, under the same names;
 * what a state means to a caller is worked out here for every store.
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

    /** The caller's balance, where this limit spends it. The store keeps it apart, for the whole policy. */
    long credits;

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

    CounterState copy(Limit limit) {
        CounterState copy = of(limit);
        copy.load(stamp, level, extra, pairs);
        copy.credits = credits;
        return copy;
    }

    /** Its figures at this time, for a {@link Reading}. */
    public CounterState summary(Limit limit, long now) {
        CounterState summary = copy(limit);
        summary.followClock(limit, now);
        summary.advance(limit, now);
        return summary;
    }

    /** All that it holds. This is part of the database's stored format. */
    public double[] toNumbers() {
        return DoubleStream.concat(DoubleStream.of(stamp, level, extra), Arrays.stream(pairs))
                .toArray();
    }

    /** Takes what {@link #toNumbers} gave. */
    public void load(double[] numbers) {
        load(numbers[0], numbers[1], numbers[2], Arrays.copyOfRange(numbers, 3, numbers.length));
    }

    /** Answers the charge, and counts it if it fits and {@code mayTake} is true. */
    final Receipt apply(Charge charge, long now, boolean mayTake, Receipt.Source source) {
        return credits > 0 || charge.toCredits() > 0
                ? applyWithCredits(charge, now, mayTake, source)
                : applyToLimit(charge, now, mayTake, source);
    }

    /** Credits pay for as much as the limit has no room for. */
    private Receipt applyWithCredits(Charge charge, long now, boolean mayTake, Receipt.Source source) {
        long room =
                applyToLimit(charge.then(Action.PEEK, 0), now, false, source).remaining();
        long spent = charge.amount() < 0 ? -charge.toCredits() : Math.min(credits, Math.max(0, charge.amount() - room));
        long rest = charge.amount() - spent;
        // What credits pay for in full fits even a limit that is in debt.
        Action action = rest == 0 ? Action.SETTLE : charge.action();
        Receipt own = applyToLimit(
                new Charge(
                        action,
                        charge.limit(),
                        charge.state(),
                        rest,
                        charge.maxWait(),
                        charge.usedAt(),
                        charge.drainedAt()),
                now,
                mayTake,
                source);
        Receipt.Outcome outcome = Receipt.Outcome.of(charge.action(), own.fits(), mayTake);
        credits -= outcome == Receipt.Outcome.TAKEN ? spent : 0;
        long retryIn = own.fits() && credits > 0 ? 0 : own.retryIn();
        return new Receipt(
                charge,
                outcome,
                source,
                own.left(),
                own.delay(),
                retryIn,
                now,
                own.resetAt(),
                own.usedAt(),
                null,
                new Receipt.Credits(credits, spent));
    }

    private Receipt applyToLimit(Charge charge, long now, boolean mayTake, Receipt.Source source) {
        double oldStamp = stamp;
        double oldLevel = level;
        double oldExtra = extra;
        double[] oldPairs = pairs;

        Limit limit = charge.limit();
        boolean moved = followClock(limit, now);
        Receipt.Outcome outcome = Receipt.Outcome.TAKEN;
        if (charge.action() == Action.SETTLE) {
            settle(limit, (double) charge.amount(), timeOf(charge, now), charge.drainedAt(), now);
        } else {
            advance(limit, now);
            if (charge.action().asks() && !fits(limit, charge.threshold(), now)) {
                outcome = Receipt.Outcome.REFUSED;
            } else if (mayTake && charge.action().takes()) {
                add(limit, (double) charge.amount(), now, now);
            } else {
                outcome = Receipt.Outcome.FITS;
            }
        }
        Receipt receipt = describe(charge, outcome, now, source, null);
        // A state that has followed the clock is kept even for a refusal, or its wait would never end.
        if (outcome != Receipt.Outcome.TAKEN && !(moved && charge.action().takes())) {
            load(oldStamp, oldLevel, oldExtra, oldPairs);
        }
        return receipt;
    }

    /** Adds usage that happened at {@code time}, or gives it back. */
    final void settle(Limit limit, double amount, long time, long drainedAt, long now) {
        // A bucket drains from the time of the usage, so it must not be advanced past that time first.
        advance(limit, amount > 0 && this instanceof TokenBucket ? Math.min(time, now) : now);
        if (amount > 0) {
            add(limit, amount, time, now);
        } else if (amount < 0 && drainedAt != Charge.RESET_SINCE) {
            refund(limit, -amount, time, drainedAt, now);
        }
    }

    /** An instance's idea of the store's clock may be a little ahead, and its refund will quote the same time. */
    private static long timeOf(Charge charge, long now) {
        return charge.usedAt() == 0 ? now : charge.usedAt();
    }

    /** What this state, the one just after the charge, means for it. */
    public final Receipt describe(
            Charge charge, Receipt.Outcome outcome, long now, Receipt.Source source, @Nullable Reading reading) {
        Limit limit = charge.limit();
        long left = left(charge, now);
        long resetAt = Math.max(now, resetAt(limit, now));
        long delay = 0;
        long retryIn = 0;
        if (outcome != Receipt.Outcome.REFUSED) {
            delay = outcome == Receipt.Outcome.TAKEN ? delay(charge) : 0;
            if (left <= 0 && limit.count() > 0) {
                retryIn = waitFor(threshold(limit, 1, charge.maxDelay()), limit, now);
                resetAt = resetAtOnceSpent(limit, now + retryIn, resetAt);
            }
        } else {
            retryIn = refusedFor(charge, now);
            resetAt = retryIn == Receipt.NEVER ? resetAt : now + retryIn;
        }
        return new Receipt(charge, outcome, source, left, delay, retryIn, now, resetAt, timeOf(charge, now), reading);
    }

    /** Moves a state that lies in the future back to the present, and tells whether it did. */
    abstract boolean followClock(Limit limit, long now);

    /** Lets go of the usage that no longer counts. */
    abstract void advance(Limit limit, long now);

    boolean fits(Limit limit, double threshold, long now) {
        return level <= threshold;
    }

    /** Adds usage that happened at {@code time}. */
    abstract void add(Limit limit, double amount, long time, long now);

    /** Takes off usage that happened at {@code time}, if it still counts. */
    abstract void refund(Limit limit, double amount, long time, long drainedAt, long now);

    /** How long until the level has fallen to the threshold. */
    abstract long waitFor(double threshold, Limit limit, long now);

    /** When the whole allowance is back, or the window ends. */
    abstract long resetAt(Limit limit, long now);

    /** Its usage, the newest first, such that adding each to a fresh state gives the same. */
    abstract List<History.Entry> entries(Limit limit);

    long refusedFor(Charge charge, long now) {
        return charge.neverFits() ? Receipt.NEVER : Math.max(1, waitFor(charge.threshold(), charge.limit(), now));
    }

    /** When a client that has just taken the last permit should return. */
    long resetAtOnceSpent(Limit limit, long nextPermitAt, long resetAt) {
        return resetAt;
    }

    /** For permits that come back one by one: a client that waited for them all would lose the early ones. */
    static long firstUsefulTime(Limit limit, long nextPermitAt, long resetAt) {
        return resetAt - nextPermitAt > limit.period().micros() / 25 ? nextPermitAt : resetAt;
    }

    /**
     * Becomes a later reading of the same key. It keeps no reference to a new object unless it must, because among many
     * keys each such write makes work for the garbage collector.
     */
    void update(CounterState later) {
        stamp = later.stamp;
        level = later.level;
        extra = later.extra;
        credits = later.credits;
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

    long left(Charge charge, long now) {
        return charge.limit().count() - (long) used(charge.limit(), now);
    }

    long delay(Charge charge) {
        return 0;
    }

    /** When the state stops mattering. */
    public long expiresAt(Limit limit, long now) {
        return resetAt(limit, now);
    }
}
