package dev.ratelimit.store;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Span;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;

/** Some permits of a {@link Lease}, paid for in one charge. Spending them takes no lock. */
final class Slice implements Receipt {

    /** The next after a smaller one is ordered by a sweep, when many orders can share a call. */
    private static final long WORTH_RENEWING = 32;

    /** One from the fallback serves only those who were waiting for it. */
    private static final long DEGRADED_LIFE = 50 * Span.MILLISECOND;

    private static final long CLOSED = -1;

    private static final AtomicLongFieldUpdater<Slice> PERMITS =
            AtomicLongFieldUpdater.newUpdater(Slice.class, "permits");

    private final Charge order;
    private final long count;
    private final Outcome paid;
    private final long from;
    private final long renewBelow;
    private final long size;
    private volatile long permits;
    private volatile long life;

    /** The permits that it held when its use was last counted. Guarded by the lease's lock. */
    private long counted;

    Slice(Charge order, Outcome paid, long size, long askedAt, long life, long now) {
        this.order = order;
        this.count = order.limit().count();
        this.size = size;
        this.paid = paid;
        this.permits = size;
        this.counted = size;
        this.renewBelow = size < WORTH_RENEWING ? 0 : size / 4;
        // Counting from the order errs on the early side, and a fixed window's permits die with it.
        this.from = paid.degraded() ? now : askedAt;
        long longest = paid.degraded() ? DEGRADED_LIFE : life;
        this.life = order.limit().algorithm() == Algorithm.FIXED_WINDOW && !paid.degraded()
                ? Math.min(longest, paid.resetAt() - paid.at())
                : longest;
    }

    /** Returns what is left, or a negative number if it cannot bear the charge. */
    long spend(Charge charge, long now) {
        if (isOver(now) || charge.limit().count() != count) {
            return -1;
        }
        long held;
        do {
            held = permits;
        } while (held >= charge.amount() && !PERMITS.compareAndSet(this, held, held - charge.amount()));
        return held < charge.amount() ? -1 : held - charge.amount();
    }

    /** Whether the charge that left this many is the one that should order the next slice. */
    boolean runsLow(Charge charge, long left) {
        return left < renewBelow && left + charge.amount() >= renewBelow;
    }

    /** Whether it is nearly spent or nearly over, and was busy enough that the next will be wanted. */
    boolean wantsSuccessor(long now) {
        long left = permits;
        return size - left >= 2 && (left <= size / 4 || now - from >= life - life / 8);
    }

    /** A charge for one permit of the same account. */
    Charge unit() {
        return Charge.of(Action.TAKE, order.limit(), order.key(), 1);
    }

    Outcome outcome(long left, long now) {
        long at = paid.at() + now - from;
        return Outcome.allowed(paid.remaining() + left, at, Math.max(at, paid.resetAt()), paid.source(), this);
    }

    boolean isOver(long now) {
        return now - from >= life || from - now > Span.SECOND;
    }

    void expire() {
        life = Long.MIN_VALUE;
    }

    long held() {
        return Math.max(0, permits);
    }

    /** What has been spent since the last call. */
    long countUse() {
        long before = counted;
        counted = held();
        return Math.max(0, before - counted);
    }

    /** Gives back what is left. */
    void close() {
        long unspent = PERMITS.getAndSet(this, CLOSED);
        if (unspent > 0) {
            paid.receipt().refund(unspent);
        }
    }

    @Override
    public void refund(long amount) {
        if (PERMITS.getAndUpdate(this, held -> held == CLOSED ? CLOSED : held + amount) == CLOSED) {
            paid.receipt().refund(amount);
        }
    }

    @Override
    public CompletableFuture<Receipt> owe(long amount) {
        return paid.receipt().owe(amount);
    }
}
