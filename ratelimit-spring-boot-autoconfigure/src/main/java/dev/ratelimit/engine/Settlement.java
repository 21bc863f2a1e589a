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
        if (charge.limit().slots() && slot == null) {
            slot = slots.hold(charge, this);
        }
        catchUp();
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
    void undo() {
        settle(0);
        release();
    }

    private void catchUp() {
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
