package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;

/**
 * One action on one key's usage of one limit. Times are in microseconds, on the store's clock.
 *
 * @param maxWait how much longer its request may wait
 * @param usedAt for a settlement, when the usage happened; 0 for now
 * @param drainedAt for a refund to a bucket, when the usage would have drained by itself; or {@link #RESET_SINCE}
 * @param toCredits for a refund, how much of it credits had paid for
 */
public record Charge(
        Action action,
        Limit limit,
        LimitState state,
        long amount,
        long maxWait,
        long usedAt,
        long drainedAt,
        long toCredits) {

    /** Marks the refund of usage that a reset has removed. It changes only the caller's credits and bill. */
    static final long RESET_SINCE = -1;

    public Charge(
            Action action, Limit limit, LimitState state, long amount, long maxWait, long usedAt, long drainedAt) {
        this(action, limit, state, amount, maxWait, usedAt, drainedAt, 0);
    }

    public Charge(Action action, Limit limit, LimitState state, long amount) {
        this(action, limit, state, amount, 0);
    }

    public Charge(Action action, Limit limit, LimitState state, long amount, long maxWait) {
        this(action, limit, state, amount, maxWait, 0, 0);
    }

    /** Another action on the same key and limit. */
    Charge then(Action next, long nextAmount) {
        return new Charge(next, limit, state, nextAmount);
    }

    /** How far ahead the store may book its turn. */
    long maxDelay() {
        return maxWait > 0 && limit.booksTurns() ? maxWait : 0;
    }

    /** Whether it is refused even when nothing has been used. */
    boolean neverFits() {
        return amount > limit.capacity() || limit.count() == 0;
    }

    /** Whether its caller would hardly notice if it were counted twice. A month or a year may be billed. */
    public boolean mayCountTwice() {
        boolean small = amount <= limit.capacity() / 50 || limit.period().micros() <= RatePeriod.SECOND;
        return action == Action.PEEK
                || (action == Action.TAKE
                        && small
                        && !limit.slots()
                        && !limit.period().calendar());
    }

    /** The highest level of usage at which it fits. */
    public double threshold() {
        return neverFits() ? -1 : CounterState.threshold(limit, amount, maxDelay());
    }
}
