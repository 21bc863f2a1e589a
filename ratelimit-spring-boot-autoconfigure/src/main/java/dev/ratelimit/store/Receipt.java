package dev.ratelimit.store;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A store's answer to one charge. Times are in microseconds, on the store's clock.
 *
 * @param left what is left of the limit afterwards; below zero when more than all of it is in use
 * @param delay how long until its booked turn
 * @param retryIn how long until a refused charge would fit, or {@link #NEVER}; after the last permit, until another
 * @param at when it was decided
 * @param usedAt when the store dates the usage, by which a refund finds it
 */
public record Receipt(
        Charge charge,
        Outcome outcome,
        Source source,
        long left,
        long delay,
        long retryIn,
        long at,
        long resetAt,
        long usedAt,
        @Nullable Detail detail,
        Credits credits) {

    /** The wait of a charge that can never fit. */
    public static final long NEVER = Long.MAX_VALUE;

    /** What became of the charge. */
    public enum Outcome {
        /** Its amount has been counted. */
        TAKEN,
        /** The limit had room, and nothing was counted. */
        FITS,
        REFUSED;

        /** For a store that decides several charges in one step. */
        public static Outcome of(Action action, boolean fits, boolean allFit) {
            return !fits ? REFUSED : action == Action.SETTLE || (action.takes() && allFit) ? TAKEN : FITS;
        }
    }

    /** Who decided. */
    public enum Source {
        /** The configured store. */
        STORE,
        /** The configured store a moment ago, for a charge just like it. */
        CACHE,
        /** This instance, in place of the shared store. */
        LOCAL,
        /** Nobody: the shared store is unusable, and the policy fails open or closed. */
        NONE,
        /** Nobody, because another limit had refused already. */
        UNASKED
    }

    /** The caller's balance afterwards, and how much of the charge it pays for. */
    public record Credits(long balance, long spent) {
        static final Credits NONE = new Credits(0, 0);
    }

    /** What one kind of store adds to its receipts. */
    public sealed interface Detail permits Reading, Pieces, Unanswered {}

    /** The receipts of the shards that bore the charge. */
    record Pieces(List<Receipt> receipts) implements Detail {}

    /**
     * The shared store has not answered in time.
     *
     * @param late completes with its answer, or empty once it is certain that the charge never ran
     */
    record Unanswered(CompletableFuture<Optional<Receipt>> late) implements Detail {}

    public Receipt(
            Charge charge,
            Outcome outcome,
            Source source,
            long left,
            long delay,
            long retryIn,
            long at,
            long resetAt,
            long usedAt,
            @Nullable Detail detail) {
        this(charge, outcome, source, left, delay, retryIn, at, resetAt, usedAt, detail, Credits.NONE);
    }

    /** With no wait and no detail. */
    static Receipt of(Charge charge, Outcome outcome, Source source, long left, long at, long resetAt) {
        return new Receipt(charge, outcome, source, left, 0, 0, at, resetAt, at, null);
    }

    public static Receipt refused(Charge charge, Source source, long left, long wait, long at) {
        return new Receipt(charge, Outcome.REFUSED, source, left, 0, wait, at, wait == NEVER ? at : at + wait, 0, null);
    }

    /** See {@link Unanswered}. */
    public static Receipt unanswered(Charge charge, CompletableFuture<Optional<Receipt>> late) {
        return new Receipt(charge, Outcome.FITS, Source.NONE, 0, 0, 0, 0, 0, 0, new Unanswered(late));
    }

    public static boolean allFit(List<Receipt> receipts) {
        for (int i = 0; i < receipts.size(); i++) {
            if (!receipts.get(i).fits()) {
                return false;
            }
        }
        return true;
    }

    public Limit limit() {
        return charge.limit();
    }

    public boolean fits() {
        return outcome != Outcome.REFUSED;
    }

    public boolean isTaken() {
        return outcome == Outcome.TAKEN;
    }

    /** What the caller can still spend, credits included. */
    public long remaining() {
        return Math.max(0, left) + credits.balance;
    }

    /** How much of the limit is in use, which may be more than all of it. */
    public long used() {
        return limit().capacity() - left;
    }

    /** The fraction that is in use, apart from so many permits. What a leaky bucket fills is its queue. */
    public double use(long apartFrom) {
        Limit limit = limit();
        double room = (double) limit.capacity();
        if (limit.algorithm() == Algorithm.LEAKY_BUCKET) {
            room = Math.min(
                    room,
                    1
                            + Math.floor(charge.maxDelay()
                                    * TokenBucket.drain(limit)
                                    / limit.period().micros()));
        }
        return room == 0 ? 1 : (room - left - apartFrom) / room;
    }

    /** Whether it was decided without the shared store. */
    public boolean degraded() {
        return source == Source.LOCAL || source == Source.NONE;
    }

    public boolean hasFigures() {
        return source != Source.NONE && source != Source.UNASKED;
    }

    /** The same refusal, with another wait. */
    public Receipt withWait(long wait) {
        return new Receipt(
                charge, Outcome.REFUSED, source, left, 0, wait, at, wait == NEVER ? at : at + wait, 0, null, credits);
    }

    /** The same answer, to a charge in whose place this one was sent. */
    Receipt answering(Charge other) {
        return new Receipt(other, outcome, source, left, delay, retryIn, at, resetAt, usedAt, null, credits);
    }

    public Receipt with(Reading reading) {
        return new Receipt(charge, outcome, source, left, delay, retryIn, at, resetAt, usedAt, reading, credits);
    }

    /** The receipts by which what it has taken can be given back. */
    List<Receipt> pieces() {
        return detail instanceof Pieces pieces ? pieces.receipts : isTaken() ? List.of(this) : List.of();
    }

    /** The charge that gives back so much of one of the {@link #pieces}. */
    Charge refund(long amount) {
        return refund(amount, charge.amount());
    }

    /** The same, while only {@code held} of it is still paid. Credits were spent last, so they come back first. */
    Charge refund(long amount, long held) {
        long creditsHeld = Math.max(0, held - (charge.amount() - credits.spent));
        long drainedAt = charge.state().current().wasResetAfter(usedAt) ? Charge.RESET_SINCE : resetAt;
        return new Charge(
                Action.SETTLE, limit(), charge.state(), -amount, 0, usedAt, drainedAt, Math.min(amount, creditsHeld));
    }
}
