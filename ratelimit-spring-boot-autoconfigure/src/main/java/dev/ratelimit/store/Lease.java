package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Permits of one account that this instance has paid for and spends without asking. They are taken before they are
 * used, so no more is admitted than the store granted; the price is that permits held here are missing elsewhere, which
 * {@link Appetite} keeps small.
 *
 * <p>The store is never called with the lock held.
 */
final class Lease implements Store {

    private final Store store;
    private final Ticker ticker;
    private final Set<Lease> holding;
    private final Appetite appetite = new Appetite();

    private volatile @Nullable Slice current;

    /** The slice that was ordered ahead, for when the current one ends. */
    private @Nullable Slice next;

    private @Nullable Order coming;

    /** The slice whose successor was last considered. */
    private volatile @Nullable Slice succeeded;

    Lease(Store store, Ticker ticker, Set<Lease> holding) {
        this.store = store;
        this.ticker = ticker;
        this.holding = holding;
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        Charge charge = charges.get(0);
        if (charge.action() != Action.TAKE) {
            // So that a peek counts what is held here as left, and a reset leaves nothing behind.
            end();
            return store.apply(charges);
        }
        Outcome outcome = spend(charge);
        return outcome != null
                ? completedFuture(List.of(outcome))
                : obtain(charge).thenApply(List::of);
    }

    /** Null if nothing in hand will do. A slice that is too small or too old goes back, for others to use. */
    private @Nullable Outcome spend(Charge charge) {
        long now = ticker.micros();
        for (Slice slice = current; slice != null; slice = current) {
            long left = slice.spend(charge, now);
            if (left >= 0) {
                if (slice.runsLow(charge, left)) {
                    orderAhead(slice, charge);
                }
                return slice.outcome(left, now);
            }
            retire(slice);
        }
        return null;
    }

    /** Once for each slice. */
    private void orderAhead(Slice slice, Charge charge) {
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
    private CompletableFuture<Outcome> obtain(Charge charge) {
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
            return own.paid.thenCompose(paid -> paid.fits()
                    ? completedFuture(paid.with(paid.remaining() + spare, paid.receipt()))
                    : orPayAlone(charge, paid));
        }
        if (awaited == null) {
            return payAlone(charge);
        }
        return awaited.paid.thenCompose(paid -> {
            Outcome outcome = spend(charge);
            return outcome != null ? completedFuture(outcome) : orPayAlone(charge, paid);
        });
    }

    /** Whoever has waited out the deadline once does not wait for Redis again. */
    private CompletableFuture<Outcome> orPayAlone(Charge charge, Outcome ofSlice) {
        return !ofSlice.fits() && ofSlice.degraded() ? completedFuture(ofSlice) : payAlone(charge);
    }

    private CompletableFuture<Outcome> payAlone(Charge charge) {
        return store.apply(charge).thenApply(outcome -> {
            synchronized (this) {
                appetite.learn(outcome, charge.amount());
            }
            return outcome;
        });
    }

    /** An order for {@code own}, to spend at once, and some to keep; null if keeping any is not worth it. */
    private @Nullable Order order(Charge charge, long own) {
        long now = ticker.micros();
        Slice slice = current;
        long held = slice == null ? 0 : slice.held();
        appetite.spent(slice == null ? 0 : slice.countUse());
        long spare = appetite.next(charge.limit(), own, held, now);
        if (spare < Math.max(1, charge.amount())) {
            return null;
        }
        Charge whole = Charge.of(Action.TAKE, charge.limit(), charge.key(), own + spare);
        coming = new Order(whole, spare, now, appetite.lifeOf(spare + held, charge.limit()));
        return coming;
    }

    private void place(Order order) {
        var unused = store.apply(order.charge).whenComplete((paid, failure) -> {
            if (failure != null) {
                order.paid.completeExceptionally(failure);
                return;
            }
            if (!keep(order, paid) && paid.fits()) {
                paid.receipt().refund(order.spare);
            }
            order.paid.complete(paid);
        });
    }

    private synchronized boolean keep(Order order, Outcome paid) {
        appetite.learn(paid, order.charge.amount() - order.spare);
        boolean wanted = coming == order;
        if (wanted) {
            coming = null;
        }
        if (!wanted || !paid.fits() || next != null) {
            return false;
        }
        Slice slice = new Slice(order.charge, paid, order.spare, order.askedAt, order.life, ticker.micros());
        if (current == null) {
            current = slice;
        } else {
            next = slice;
        }
        holding.add(this);
        return true;
    }

    private void retire(Slice slice) {
        synchronized (this) {
            if (current != slice) {
                return;
            }
            appetite.spent(slice.countUse());
            current = next;
            next = null;
            if (current == null) {
                holding.remove(this);
            }
        }
        slice.close();
    }

    /** Gives back what is too old, and orders what will be wanted. Tells whether it did either. */
    boolean sweep(long now) {
        boolean any = false;
        Slice slice = current;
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
        Stream.of(current, next).filter(Objects::nonNull).forEach(Slice::expire);
    }

    /** The same, and gives it back now. */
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
        final CompletableFuture<Outcome> paid = new CompletableFuture<>();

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
