package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.RatePeriod;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Permits of one key and limit that this instance has paid for and spends without asking. They are taken before they
 * are used, so no more is admitted than the store granted; the price is that permits held here are missing elsewhere,
 * which {@link LeaseSizer} keeps small.
 *
 * <p>The store is never called with the lock held.
 */
final class Lease implements Store {

    /** With its sizer and two slices. */
    static final int BYTES = 560;

    private final WriteBehindStore store;
    private final Ticker ticker;
    private final Set<Lease> holding;
    private final LimitState state;
    private final LeaseSizer sizer = new LeaseSizer();
    private volatile @Nullable LeaseSlice current;

    /** The slice that was ordered ahead, for when the current one ends. */
    private @Nullable LeaseSlice next;

    private @Nullable Order coming;

    /** The slice whose successor was last considered. */
    private volatile @Nullable LeaseSlice succeeded;

    Lease(WriteBehindStore store, Ticker ticker, Set<Lease> holding, LimitState state) {
        this.store = store;
        this.ticker = ticker;
        this.holding = holding;
        this.state = state;
    }

    @Override
    public CompletableFuture<List<Receipt>> apply(List<Charge> charges, boolean callerWaits) {
        Charge charge = charges.get(0);
        if (charge.action().takes()) {
            Receipt spent = spend(charge);
            return spent != null
                    ? completedFuture(List.of(spent))
                    : obtain(charge, callerWaits).thenApply(List::of);
        }
        LeaseSlice slice = current;
        if (charge.action() != Action.SETTLE) {
            // So that a peek counts what is held here as left, and a reset leaves nothing behind.
            end();
        } else if (charges.size() == 1 && slice != null && slice.takeBack(charge)) {
            return completedFuture(List.of(Receipt.of(charge, Receipt.Outcome.TAKEN, Receipt.Source.STORE, 0, 0, 0)));
        }
        return store.apply(charges, callerWaits);
    }

    /** Null if nothing in hand will do. A slice that is too small or too old goes back, for others to use. */
    private @Nullable Receipt spend(Charge charge) {
        long now = ticker.micros();
        for (LeaseSlice slice = current; slice != null; slice = current) {
            long left = slice.spend(charge, now);
            if (left >= 0) {
                if (slice.runsLow(charge, left)) {
                    orderAhead(slice, charge);
                }
                return slice.receipt(charge, left, now);
            }
            retire(slice);
        }
        return null;
    }

    /** Orders the slice's successor, at most once. */
    private void orderAhead(LeaseSlice slice, Charge charge) {
        Order order;
        synchronized (this) {
            order = coming == null && next == null && current == slice && succeeded != slice ? order(charge, 0) : null;
            succeeded = slice;
        }
        if (order != null) {
            place(order);
        }
    }

    /** Waits for the slice on its way, or orders one, or pays for this charge alone. */
    private CompletableFuture<Receipt> obtain(Charge charge, boolean callerWaits) {
        Order own = null;
        Order awaited = null;
        synchronized (this) {
            if (coming == null) {
                own = order(charge, charge.amount());
            } else if (coming.unpromised >= charge.amount()) {
                coming.unpromised -= charge.amount();
                awaited = coming;
            }
        }
        if (own != null) {
            long spare = own.spare;
            place(own);
            return own.paid.thenCompose(paid -> paid.isTaken()
                    ? completedFuture(LeaseSlice.receipt(charge, paid, spare, paid.at()))
                    : orPayAlone(charge, paid));
        }
        if (awaited == null) {
            return payAlone(charge, callerWaits);
        }
        return awaited.paid.thenCompose(paid -> {
            Receipt spent = spend(charge);
            return spent != null ? completedFuture(spent) : orPayAlone(charge, paid);
        });
    }

    /** Whoever has waited out the deadline once does not wait for Redis again. */
    private CompletableFuture<Receipt> orPayAlone(Charge charge, Receipt ofSlice) {
        return ofSlice.isTaken() || !ofSlice.degraded()
                ? payAlone(charge, false)
                : completedFuture(ofSlice.answering(charge));
    }

    private CompletableFuture<Receipt> payAlone(Charge charge, boolean callerWaits) {
        return store.apply(List.of(charge), callerWaits).thenApply(receipts -> {
            learn(receipts.get(0), charge.amount());
            return receipts.get(0);
        });
    }

    private void learn(Receipt paid, long spentAtOnce) {
        synchronized (this) {
            sizer.learn(paid, spentAtOnce);
        }
        state.keepFor(Math.min(RatePeriod.MINUTE, paid.limit().period().micros()));
    }

    /** An order for {@code own}, to spend at once, and some to keep; null if keeping any is not worth it. */
    private @Nullable Order order(Charge charge, long own) {
        long now = ticker.micros();
        LeaseSlice slice = current;
        long held = slice == null ? 0 : slice.held();
        sizer.spent(slice == null ? 0 : slice.countUse());
        long spare = sizer.next(charge.limit(), own, held, now);
        if (spare < Math.max(1, charge.amount())) {
            return null;
        }
        // What is not spent goes back, so a slice is a reservation.
        coming = new Order(
                charge.then(Action.RESERVE, own + spare), spare, now, sizer.lifeOf(spare + held, charge.limit()));
        return coming;
    }

    private void place(Order order) {
        var unused = store.apply(order.charge).whenComplete((paid, failure) -> {
            if (failure != null) {
                order.paid.completeExceptionally(failure);
                return;
            }
            learn(paid, order.charge.amount() - order.spare);
            if (!keep(order, paid) && paid.isTaken()) {
                store.settleLater(paid.refund(order.spare));
            }
            order.paid.complete(paid);
        });
    }

    private synchronized boolean keep(Order order, Receipt paid) {
        boolean wanted = coming == order;
        if (wanted) {
            coming = null;
        }
        if (!wanted || !paid.isTaken() || next != null) {
            return false;
        }
        LeaseSlice slice = new LeaseSlice(paid, order.spare, order.askedAt, order.life, ticker.micros());
        if (current == null) {
            current = slice;
        } else {
            next = slice;
        }
        holding.add(this);
        return true;
    }

    private void retire(LeaseSlice slice) {
        synchronized (this) {
            if (current != slice) {
                return;
            }
            sizer.spent(slice.countUse());
            current = next;
            next = null;
            if (current == null) {
                holding.remove(this);
            }
        }
        slice.close(store);
    }

    /** Gives back what is too old, and orders what will be wanted. Tells whether it did either. */
    boolean sweep(long now) {
        boolean any = false;
        LeaseSlice slice = current;
        for (; slice != null && slice.isOver(now); slice = current) {
            retire(slice);
            any = true;
        }
        if (slice != null && slice != succeeded && slice.wantsSuccessor(now)) {
            orderAhead(slice, slice.unit());
            any = true;
        }
        return any;
    }

    /** Spends no more of what is in hand or on its way. The next charge or sweep gives it back. */
    synchronized void expire() {
        coming = null;
        Stream.of(current, next).filter(Objects::nonNull).forEach(LeaseSlice::expire);
    }

    /** Gives back everything now. */
    void end() {
        expire();
        sweep(ticker.micros());
    }

    /** A slice on its way. */
    private static final class Order {
        final Charge charge;
        final long spare;
        final long askedAt;
        final long life;
        final CompletableFuture<Receipt> paid = new CompletableFuture<>();

        /** How much of it nobody is waiting for yet. */
        long unpromised;

        Order(Charge charge, long spare, long askedAt, long life) {
            this.charge = charge;
            this.spare = spare;
            this.askedAt = askedAt;
            this.life = life;
            this.unpromised = spare;
        }
    }
}
