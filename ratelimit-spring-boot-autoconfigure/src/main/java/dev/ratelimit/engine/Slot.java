package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Receipt;
import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A concurrency slot that this instance holds. */
final class Slot {

    /** Often enough to miss two renewals and keep the slot. */
    private static final long RENEW_NANOS = Limit.SLOT_LIFE.micros() * 1_000 / 4;

    private final LivePolicy policy;
    private final Set<Slot> held;

    /** Once nothing can release the slot, renewing it would keep it for ever. */
    private final WeakReference<Standing> holder;

    /** Each renewal gives a new receipt, and a release must wait for it. Null once released. */
    private @Nullable CompletableFuture<Receipt> receipt;

    private long dueAt = nextRenewal();

    Slot(Standing standing, Set<Slot> held) {
        this.policy = standing.claim().live();
        this.held = held;
        this.holder = new WeakReference<>(standing);
        this.receipt = completedFuture(standing.outcome().receipt());
        policy.countSlots(1);
    }

    /** A little early at random, which draws apart the slots that were taken together. */
    private static long nextRenewal() {
        return System.nanoTime() + RENEW_NANOS - ThreadLocalRandom.current().nextLong(RENEW_NANOS / 2);
    }

    synchronized void renewIfDue(long now) {
        if (now - dueAt >= 0) {
            renew();
        }
    }

    synchronized void renew() {
        dueAt = nextRenewal();
        if (holder.get() == null) {
            release();
        } else if (receipt != null) {
            receipt = receipt.thenCompose(Receipt::renew);
        }
    }

    synchronized void release() {
        if (receipt != null) {
            var unused = receipt.thenAccept(current -> current.refund(1));
            receipt = null;
            held.remove(this);
            policy.countSlots(-1);
        }
    }
}
