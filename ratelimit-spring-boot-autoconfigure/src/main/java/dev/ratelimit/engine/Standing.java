package dev.ratelimit.engine;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Receipt;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where one claim stands with one limit, and what it has been charged there. */
public final class Standing {

    private final Claim claim;
    private final Limit limit;
    private final Outcome outcome;

    private long charged;
    private @Nullable Debt debt;

    private @Nullable Slot slot;

    Standing(Claim claim, Charge charge, Outcome outcome) {
        this.claim = claim;
        this.limit = charge.limit();
        this.outcome = outcome;
        this.charged = charge.amount();
    }

    public Claim claim() {
        return claim;
    }

    public Limit limit() {
        return limit;
    }

    public Outcome outcome() {
        return outcome;
    }

    /** False when the policy failed open or closed, or the limit was not asked. */
    public boolean hasFigures() {
        return outcome.source() != Outcome.Source.NONE && outcome.asked();
    }

    /** The fraction of the limit that is used. */
    public double use() {
        return limit.capacity() == 0 ? 1 : (double) (limit.capacity() - outcome.remaining()) / limit.capacity();
    }

    public boolean aboveSoftLimit() {
        double softLimit = claim.policy().softLimit();
        return softLimit < 1 && outcome.fits() && hasFigures() && use() > softLimit;
    }

    /** Whether this one says more to the caller: it refuses for longer, or it is nearer exhaustion. */
    public boolean outranks(Standing other) {
        if (outcome.fits() != other.outcome.fits()) {
            return !outcome.fits();
        }
        if (hasFigures() != other.hasFigures()) {
            return hasFigures();
        }
        if (!outcome.fits()) {
            return outcome.retryIn() > other.outcome.retryIn();
        }
        if (limit.slots() != other.limit.slots()) {
            return !limit.slots();
        }
        return requestsLeft() != other.requestsLeft()
                ? requestsLeft() < other.requestsLeft()
                : outcome.resetAt() > other.outcome.resetAt();
    }

    private long requestsLeft() {
        return outcome.remaining() / Math.max(1, claim.cost());
    }

    synchronized void hold(Slots slots) {
        slot = slots.hold(this);
    }

    synchronized void settle(long cost) {
        long change = limit.slots() ? 0 : Math.min(cost, Rate.MAX_COUNT) - charged;
        charged += change;
        if (change > 0) {
            debt = new Debt(change, outcome.receipt().owe(change), debt);
        }
        long excess = -change;
        while (excess > 0 && debt != null) {
            long part = Math.min(excess, debt.amount);
            var unused = debt.receipt.thenAccept(receipt -> receipt.refund(part));
            debt = part == debt.amount ? debt.earlier : new Debt(debt.amount - part, debt.receipt, debt.earlier);
            excess -= part;
        }
        if (excess > 0) {
            outcome.receipt().refund(excess);
        }
    }

    /** What was settled above the reservation. It may lie in a later window, so it is refunded apart, and first. */
    private record Debt(
            long amount,
            CompletableFuture<Receipt> receipt,
            @Nullable Debt earlier) {}

    synchronized void release() {
        if (slot != null) {
            slot.release();
        }
    }
}
