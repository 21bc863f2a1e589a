package dev.ratelimit.store;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.RatePeriod;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;

/** Some permits of a {@link Lease}, paid for in one charge. Spending them takes no lock. */
final class LeaseSlice {

    /** A smaller slice's successor is ordered by a sweep, when many orders can share a call. */
    private static final long WORTH_RENEWING = 32;

    /** A slice from the fallback serves only the requests that were waiting for it. */
    private static final long DEGRADED_LIFE = 50 * RatePeriod.MILLISECOND;

    private static final long CLOSED = -1;

    private static final AtomicLongFieldUpdater<LeaseSlice> PERMITS =
            AtomicLongFieldUpdater.newUpdater(LeaseSlice.class, "permits");

    private final Receipt paid;
    private final long count;
    private final long from;
    private final long renewBelow;
    private final long size;
    private volatile long permits;
    private volatile long life;

    /** The permits that it held when its use was last counted. Guarded by the lease's lock. */
    private long counted;

    LeaseSlice(Receipt paid, long size, long askedAt, long life, long now) {
        this.count = paid.limit().count();
        this.size = size;
        this.paid = paid;
        this.permits = size;
        this.counted = size;
        this.renewBelow = size < WORTH_RENEWING ? 0 : size / 4;
        // Counting from the order errs on the early side, and a fixed window's permits die with it.
        this.from = paid.degraded() ? now : askedAt;
        long longest = paid.degraded() ? DEGRADED_LIFE : life;
        this.life = paid.limit().algorithm() == Algorithm.FIXED_WINDOW && !paid.degraded()
                ? Math.min(longest, paid.resetAt() - paid.at())
                : longest;
    }

    /** Spends the amount and returns what is left, or returns a negative number if it cannot bear the charge. */
    long spend(Charge charge, long now) {
        if (isOver(now) || charge.limit().count() != count) {
            return -1;
        }
        long held;
        do {
            held = permits;
        } while (held >= charge.amount() && !PERMITS.compareAndSet(this, held, held - charge.amount()));
        return held - charge.amount();
    }

    Receipt receipt(Charge charge, long left, long now) {
        return receipt(charge, paid, left, paid.at() + now - from);
    }

    /** For a charge that is part of what was paid for, with so much of that still in hand. */
    static Receipt receipt(Charge charge, Receipt paid, long inHand, long at) {
        return new Receipt(
                charge,
                Receipt.Outcome.TAKEN,
                paid.source(),
                paid.left() + inHand,
                0,
                0,
                at,
                Math.max(at, paid.resetAt()),
                paid.usedAt(),
                null);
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

    /** A charge for one permit of the same key and limit. */
    Charge unit() {
        return paid.charge().then(Action.TAKE, 1);
    }

    boolean isOver(long now) {
        return now - from >= life || from - now > RatePeriod.SECOND;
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
    void close(WriteBehindStore store) {
        long unspent = PERMITS.getAndSet(this, CLOSED);
        if (unspent > 0) {
            store.settleLater(paid.refund(unspent));
        }
    }

    /** Takes a refund of its own permits while it is open, and tells whether it did. */
    boolean takeBack(Charge refund) {
        return refund.amount() < 0
                && refund.usedAt() == paid.usedAt()
                && PERMITS.getAndUpdate(this, held -> held == CLOSED ? CLOSED : held - refund.amount()) != CLOSED;
    }
}
