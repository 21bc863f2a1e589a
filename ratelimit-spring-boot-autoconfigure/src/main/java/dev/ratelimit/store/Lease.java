package dev.ratelimit.store;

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
    static final int BYTES = 520;

    private final Store store;
    private final Ticker ticker;
    private final Set<Lease> holding;
    private final LeaseSizer sizer = new LeaseSizer();

    private volatile @Nullable LeaseSlice current;

    /** The slice that was ordered ahead, for when the current one ends. */
    private @Nullable LeaseSlice next;

    private @Nullable Order coming;

    /** The slice whose successor was last considered. */
    private volatile @Nullable LeaseSlice succeeded;

    Lease(Store store, Ticker ticker, Set<Lease> holding) {
        this.store = store;
        this.ticker = ticker;
        this.holding = holding;
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        Charge charge = charges.get(0);
        if (charge.action() != Action.TAKE) {
            // So that a peek counts what is held here as left, and a reset leaves nothing behind.
            end();
            return store.apply(charges);
        }
        return spend(charge) ? DONE : obtain(charge);
    }

    /** False if nothing in hand will do. A slice that is too small or too old goes back, for others to use. */
    private boolean spend(Charge charge) {
        long now = ticker.micros();
        for (LeaseSlice slice = current; slice != null; slice = current) {
            long left = slice.spend(charge, now);
            if (left >= 0) {
                if (slice.runsLow(charge, left)) {
                    orderAhead(slice, charge);
                }
                return true;
            }
            retire(slice);
        }
        return false;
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
    private CompletableFuture<Void> obtain(Charge charge) {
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
            return own.paid.thenCompose(paid -> {
                if (!paid.fits) {
                    return orPayAlone(charge, paid);
                }
                charge.copyResult(paid);
                charge.remaining += spare;
                charge.retryIn = 0;
                return DONE;
            });
        }
        return awaited == null
                ? payAlone(charge)
                : awaited.paid.thenCompose(paid -> spend(charge) ? DONE : orPayAlone(charge, paid));
    }

    /** Whoever has waited out the deadline once does not wait for Redis again. */
    private CompletableFuture<Void> orPayAlone(Charge charge, Charge ofSlice) {
        if (ofSlice.fits || !ofSlice.degraded()) {
            // This may no longer be the caller's thread.
            charge.callerBlocks(false);
            return payAlone(charge);
        }
        charge.copyResult(ofSlice);
        return DONE;
    }

    private CompletableFuture<Void> payAlone(Charge charge) {
        return store.apply(List.of(charge)).thenRun(() -> learn(charge, charge.amount()));
    }

    private void learn(Charge paid, long spentAtOnce) {
        synchronized (this) {
            sizer.learn(paid, spentAtOnce);
        }
        paid.state().keepFor(Math.min(RatePeriod.MINUTE, paid.limit().period().micros()));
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
        Charge whole = new Charge(Action.TAKE, charge.limit(), charge.state(), own + spare);
        coming = new Order(whole, spare, now, sizer.lifeOf(spare + held, charge.limit()));
        return coming;
    }

    private void place(Order order) {
        var unused = store.apply(order.charge).whenComplete((paid, failure) -> {
            if (failure != null) {
                order.paid.completeExceptionally(failure);
                return;
            }
            learn(paid, paid.amount() - order.spare);
            if (!keep(order) && paid.fits) {
                paid.sendRefund(order.spare);
            }
            order.paid.complete(paid);
        });
    }

    private synchronized boolean keep(Order order) {
        boolean wanted = coming == order;
        if (wanted) {
            coming = null;
        }
        if (!wanted || !order.charge.fits || next != null) {
            return false;
        }
        LeaseSlice slice = new LeaseSlice(order.charge, order.spare, order.askedAt, order.life, ticker.micros());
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
        slice.close();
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
        final CompletableFuture<Charge> paid = new CompletableFuture<>();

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
