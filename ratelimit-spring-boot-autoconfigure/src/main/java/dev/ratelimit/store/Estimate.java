package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;

/**
 * One key's usage of one limit as this instance takes it to be, in order to decide without the shared store: the last
 * reading, the writes that the store has yet to get, and what the other instances are assumed to have used meanwhile.
 *
 * <p>The others are assumed to keep to their shares. So whatever this instance adds or refunds in the store's absence
 * counts for as many times more as its share is less than the whole. Guarded by its {@link SharedUsage}.
 */
final class Estimate {

    private final CounterState usage;

    /** What this instance has used in the store's absence, less its refunds. */
    private long own;

    private long assumed;
    private long assumedCredits;

    Estimate(CounterState usage) {
        this.usage = usage;
    }

    Receipt apply(Charge charge, long now, boolean mayTake, Receipt.Source source) {
        return usage.apply(charge, now, mayTake, source);
    }

    /** Counts the others' part of what this instance has used at this time, or refunded. */
    void assumeOthers(Limit limit, LimitState state, long amount, long time, double share, long now) {
        own += amount;
        long others = Math.round(Math.max(0, own) / share) - Math.max(0, own);
        Charge change = new Charge(
                Action.SETTLE,
                limit,
                state,
                others - assumed,
                0,
                time,
                usage.resetAt(limit, now),
                Math.min(assumedCredits, Math.max(0, assumed - others)));
        assumedCredits +=
                apply(change, now, true, Receipt.Source.LOCAL).credits().spent();
        assumed = others;
    }

    /** Whether deciding by the store would give away much that the others have used, and have yet to write. */
    boolean assumesMuch(Limit limit) {
        return assumed > limit.capacity() / 50;
    }

    /** A reading may lack what others have yet to write, but all that it does show has been used. */
    void raiseTo(CounterState reading, Limit limit, long now) {
        usage.advance(limit, now);
        usage.credits = Math.min(usage.credits, reading.credits);
        double missing = Math.floor(reading.used(limit, now) - usage.used(limit, now));
        usage.settle(limit, Math.max(0, missing), now, 0, now);
    }

    int bytes() {
        return 80 + usage.entryBytes();
    }
}
