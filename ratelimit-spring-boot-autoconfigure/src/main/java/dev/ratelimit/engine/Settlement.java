package dev.ratelimit.engine;

import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.store.Charge;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What becomes of a charge after it is taken: its real cost, its debts, and the concurrency slot that it holds. */
final class Settlement {

    private final PolicyCharge charge;

    /** What {@code refund-when} is evaluated on. */
    volatile @Nullable ExpressionRoot root;

    /** Whether it rests on a guess at who is calling, which a later stage may correct. */
    volatile boolean provisional;

    /** Whether a bean has failed that would know the caller's key or plan, or whether the policy applies. */
    volatile boolean guessed;

    /** Whether it replaces a charge of an earlier stage, for which the request was counted as allowed. */
    volatile boolean countedAlready;

    final CompletableFuture<Boolean> abandoned = new CompletableFuture<>();

    /** Set if the charge only stands in for others. */
    volatile @Nullable PendingLimits pendingLimits;

    /** Whether the policy fails closed and the caller's limits are not known, so that no store is asked. */
    volatile boolean unavailable;

    /** Set under {@code concurrency: adaptive}, where it takes the place of a slot. */
    volatile @Nullable Admission admission;

    private @Nullable PendingRefunds pending;
    private int refundsBefore;

    /** A shadow policy's charge is answered after its request has gone on, and may be settled before that. */
    private boolean taken;

    private long charged;
    private long cost;
    private @Nullable Debt debt;
    private @Nullable Slot slot;
    private boolean released;

    Settlement(PolicyCharge charge, boolean taken) {
        this.charge = charge;
        this.taken = taken;
        this.charged = charge.amount();
        this.cost = charged;
    }

    /** The store has taken the charge. Calling it again does nothing. */
    synchronized void begin(Slots slots) {
        taken = true;
        if (admission != null) {
            admission.begin();
        } else if (charge.limit().slots() && slot == null) {
            slot = slots.hold(charge, this);
        }
        catchUp();
    }

    /** Takes over what was noted on the charge that stood in for this one. */
    void inheritFrom(Settlement standIn) {
        root = standIn.root;
        provisional = standIn.provisional;
        guessed = guessed || standIn.guessed;
        var unused = standIn.abandoned.thenAccept(abandoned::complete);
    }

    /** It is about to be decided, and {@code refund-when} may give it back. */
    synchronized void openRefund() {
        pending = charge.state().part(PendingRefunds.class, PendingRefunds::new);
        refundsBefore = pending.open();
    }

    /** If it was not allowed there is nothing to give back. */
    synchronized void decided(boolean allowed) {
        if (pending != null && allowed) {
            pending.taken();
        } else {
            closeRefund();
        }
    }

    synchronized void closeRefund() {
        if (pending != null) {
            pending.close(cost < charge.amount());
            pending = null;
        }
    }

    synchronized boolean othersMayRefund() {
        return pending != null && pending.mayMakeRoom(refundsBefore);
    }

    synchronized void settle(long realCost) {
        if (!charge.limit().slots()) {
            cost = Math.min(realCost, Rate.MAX_COUNT);
            catchUp();
        }
    }

    synchronized void release() {
        released = true;
        catchUp();
    }

    /** Gives back both the cost and the slot. */
    synchronized void undo() {
        if (admission != null) {
            admission.end(false);
        }
        settle(0);
        release();
        closeRefund();
    }

    private void catchUp() {
        if (released && admission != null) {
            admission.end(true);
        }
        if (released && slot != null) {
            slot.release();
        }
        if (taken && cost > charged) {
            debt = new Debt(cost - charged, charge.addDebt(cost - charged), debt);
            charged = cost;
        } else if (taken && cost < charged) {
            refund(charged - cost);
            charged = cost;
        }
    }

    private void refund(long amount) {
        long rest = amount;
        while (rest > 0 && debt != null) {
            long part = Math.min(rest, debt.amount);
            var unused = debt.charge.thenAccept(owed -> owed.refund(part));
            debt = part == debt.amount ? debt.earlier : new Debt(debt.amount - part, debt.charge, debt.earlier);
            rest -= part;
        }
        if (rest > 0) {
            charge.refund(rest);
        }
    }

    /** What was settled above the reservation. It may lie in a later window, so it is refunded apart, and first. */
    private record Debt(
            long amount,
            CompletableFuture<Charge> charge,
            @Nullable Debt earlier) {}
}
