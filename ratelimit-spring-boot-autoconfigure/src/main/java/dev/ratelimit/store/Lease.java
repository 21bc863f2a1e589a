package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Span;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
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

    private @Nullable Slice slice;
    private long permits;

    /** The slice on its way, and how much of it nobody is waiting for yet. */
    private @Nullable CompletableFuture<Outcome> coming;

    private long unpromised;

    /** Tells a slice that was asked for before the lease ended from one asked for after. */
    private long term;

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
        long now = ticker.micros();
        Outcome outcome = spend(charge, now);
        return outcome != null
                ? completedFuture(List.of(outcome))
                : obtain(charge, now).thenApply(List::of);
    }

    private @Nullable Outcome spend(Charge charge, long now) {
        Slice from;
        long left;
        Order ahead = null;
        synchronized (this) {
            from = slice;
            if (from == null || permits < charge.amount() || !from.serves(charge, now)) {
                return null;
            }
            permits -= charge.amount();
            left = permits;
            appetite.spent(charge.amount());
            if (coming == null && left < from.renewBelow && left + charge.amount() >= from.renewBelow) {
                ahead = order(charge, 0, now);
            }
        }
        if (ahead != null) {
            var unused = place(ahead);
        }
        Outcome paid = from.outcome;
        long at = paid.at() + now - from.askedAt;
        return new Outcome(
                true,
                paid.remaining() + left,
                0,
                0,
                at,
                Math.max(at, paid.resetAt()),
                paid.source(),
                change -> settle(from, change));
    }

    /** Nothing usable is in hand: waits for the slice on its way, or orders one, or pays for this charge alone. */
    private CompletableFuture<Outcome> obtain(Charge charge, long now) {
        Slice held;
        synchronized (this) {
            held = slice;
        }
        if (held != null) {
            // Too little for this charge, or too old; either way the store can use it.
            giveBack(held, false);
        }
        CompletableFuture<Outcome> awaited = null;
        Order order = null;
        synchronized (this) {
            if (coming == null) {
                order = order(charge, charge.amount(), now);
            } else if (unpromised >= charge.amount()) {
                unpromised -= charge.amount();
                awaited = coming;
            }
        }
        if (order != null) {
            return place(order).thenCompose(paid -> paid.fits() ? completedFuture(paid) : orPayAlone(charge, paid));
        }
        if (awaited == null) {
            return payAlone(charge);
        }
        return awaited.thenCompose(paid -> {
            Outcome outcome = spend(charge, ticker.micros());
            return outcome != null ? completedFuture(outcome) : orPayAlone(charge, paid);
        });
    }

    private CompletableFuture<Outcome> orPayAlone(Charge charge, Outcome ofSlice) {
        return !ofSlice.fits() && ofSlice.source() == Outcome.Source.NONE ? completedFuture(ofSlice) : payAlone(charge);
    }

    private CompletableFuture<Outcome> payAlone(Charge charge) {
        return store.apply(charge).thenApply(outcome -> {
            synchronized (this) {
                appetite.learn(outcome, outcome.fits() ? charge.amount() : 0);
            }
            return outcome;
        });
    }

    /** An order for {@code own}, to spend at once, and some to keep; null if keeping any is not worth it. */
    private @Nullable Order order(Charge charge, long own, long now) {
        long spare = appetite.next(charge.limit(), own, permits, now);
        if (spare < Math.max(1, charge.amount())) {
            return null;
        }
        coming = new CompletableFuture<>();
        unpromised = spare;
        Charge whole = Charge.of(Action.TAKE, charge.limit(), charge.key(), own + spare);
        return new Order(whole, spare, now, appetite.lifeOf(spare + permits, charge.limit()), term, coming);
    }

    private CompletableFuture<Outcome> place(Order order) {
        return store.apply(order.charge).thenApply(paid -> {
            boolean kept = receive(order, paid);
            if (paid.fits() && !kept) {
                paid.receipt().settle(-order.spare);
            }
            order.arrival.complete(paid);
            return paid.fits()
                    ? new Outcome(
                            true,
                            paid.remaining() + order.spare,
                            0,
                            0,
                            paid.at(),
                            paid.resetAt(),
                            paid.source(),
                            paid.receipt())
                    : paid;
        });
    }

    private boolean receive(Order order, Outcome paid) {
        Slice replaced;
        long unspent;
        synchronized (this) {
            coming = null;
            appetite.learn(paid, paid.fits() ? order.charge.amount() - order.spare : 0);
            if (!paid.fits() || order.term != term) {
                return false;
            }
            // What is left of the old slice goes back whole, so that each permit has one window and one receipt.
            replaced = slice;
            unspent = permits;
            slice = new Slice(order, paid);
            permits = order.spare;
            holding.add(this);
        }
        refund(replaced, unspent);
        return true;
    }

    private void settle(Slice from, long change) {
        synchronized (this) {
            if (change < 0 && slice == from) {
                permits -= change;
                return;
            }
        }
        from.outcome.receipt().settle(change);
    }

    void endIfOver(long now) {
        Slice held;
        synchronized (this) {
            held = slice;
        }
        if (held != null && held.isOver(now)) {
            giveBack(held, false);
        }
    }

    /** Gives back what is in hand, and what is on its way. */
    void end() {
        giveBack(null, true);
    }

    private void giveBack(@Nullable Slice expected, boolean whatever) {
        Slice held;
        long unspent;
        synchronized (this) {
            if (whatever) {
                term++;
            } else if (slice != expected) {
                return;
            }
            held = slice;
            unspent = permits;
            slice = null;
            permits = 0;
            holding.remove(this);
        }
        refund(held, unspent);
    }

    private static void refund(@Nullable Slice slice, long unspent) {
        if (slice != null && unspent > 0) {
            slice.outcome.receipt().settle(-unspent);
        }
    }

    private record Order(
            Charge charge, long spare, long askedAt, long life, long term, CompletableFuture<Outcome> arrival) {}

    private static final class Slice {

        /** A smaller slice is used up before the next is ordered: renewing early would cost more calls than it saves. */
        private static final long WORTH_RENEWING = 32;

        final Limit limit;
        final Outcome outcome;
        final long askedAt;
        final long life;
        final long renewBelow;

        Slice(Order order, Outcome outcome) {
            this.limit = order.charge.limit();
            this.outcome = outcome;
            this.askedAt = order.askedAt;
            // A fixed window's permits die with it. Counting from the order errs on the early side.
            this.life = limit.algorithm() == Algorithm.FIXED_WINDOW
                    ? Math.min(order.life, outcome.resetAt() - outcome.at())
                    : order.life;
            this.renewBelow = order.spare < WORTH_RENEWING ? 0 : order.spare / 4;
        }

        boolean serves(Charge charge, long now) {
            return !isOver(now) && charge.limit().count() == limit.count();
        }

        boolean isOver(long now) {
            return now - askedAt >= life || askedAt - now > Span.SECOND;
        }
    }
}
