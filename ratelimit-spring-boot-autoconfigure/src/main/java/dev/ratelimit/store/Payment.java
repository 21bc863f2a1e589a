package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.Limit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * What a store holds for one charge that it has taken, as that is settled up or down. Changes reach the store in
 * order, and nobody need wait for them.
 */
public final class Payment {

    private final Store store;
    private final Charge charge;
    private long amount;

    /** The oldest first. A debt may lie in a later window than the charge, so refunds take from the newest. */
    private CompletableFuture<List<Piece>> pieces;

    public Payment(Store store, Receipt taken) {
        this(store, taken.charge(), plus(List.of(), taken));
    }

    /** For a limit that has yet to be charged anything. */
    public Payment(Store store, Limit limit, LimitState state) {
        this(store, new Charge(Action.SETTLE, limit, state, 0), List.of());
    }

    private Payment(Store store, Charge charge, List<Piece> pieces) {
        this.store = store;
        this.charge = charge;
        this.amount = charge.amount();
        this.pieces = completedFuture(pieces);
    }

    public Limit limit() {
        return charge.limit();
    }

    public synchronized void changeTo(long wanted) {
        long change = wanted - amount;
        amount = wanted;
        if (change > 0) {
            pieces = pieces.thenCompose(
                    held -> store.apply(charge.then(Action.SETTLE, change)).thenApply(debt -> plus(held, debt)));
        } else if (change < 0) {
            pieces = pieces.thenApply(held -> refund(held, -change));
        }
    }

    /** Moves a slot to the present, in one step, so that it does not expire. */
    public synchronized void renew() {
        if (amount > 0) {
            pieces = pieces.thenCompose(held -> store.apply(
                            List.of(held.get(0).receipt.refund(1), charge.then(Action.SETTLE, 1)), false)
                    .thenApply(receipts -> plus(List.of(), receipts.get(1))));
        }
    }

    private static List<Piece> plus(List<Piece> held, Receipt added) {
        List<Piece> all = new ArrayList<>(held);
        added.pieces().forEach(piece -> all.add(new Piece(piece, piece.charge().amount())));
        return all;
    }

    private List<Piece> refund(List<Piece> held, long refunded) {
        List<Piece> kept = new ArrayList<>(held);
        List<Charge> refunds = new ArrayList<>();
        for (long rest = refunded; rest > 0 && !kept.isEmpty(); ) {
            Piece newest = kept.remove(kept.size() - 1);
            long part = Math.min(rest, newest.amount);
            if (part > 0) {
                refunds.add(newest.receipt.refund(part, newest.amount));
            }
            rest -= part;
            if (part < newest.amount) {
                kept.add(new Piece(newest.receipt, newest.amount - part));
            }
        }
        if (!refunds.isEmpty()) {
            var unused = store.apply(refunds, false);
        }
        charge.state().current().forgetRefusal();
        return kept;
    }

    private record Piece(Receipt receipt, long amount) {}
}
