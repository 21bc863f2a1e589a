package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Charge;
import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A concurrency slot that this instance holds. */
final class Slot {

    /** Often enough to miss two renewals and keep the slot. */
    private static final long RENEW_NANOS = Limit.SLOT_LIFE.micros() * 1_000 / 4;

    private final Policy policy;
    private final Set<Slot> held;

    /** Once nothing can release the slot, renewing it would keep it for ever. */
    private final WeakReference<Settlement> holder;

    /** Each renewal is a new charge, which a release must wait for. Null once released. */
    private @Nullable CompletableFuture<Charge> latest;

    private long dueAt = nextRenewal();

    Slot(PolicyCharge charge, Settlement holder, Set<Slot> held) {
        this.policy = charge.policy();
        this.held = held;
        this.holder = new WeakReference<>(holder);
        this.latest = completedFuture(charge.copy());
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
        } else if (latest != null) {
            latest = latest.thenCompose(Charge::renew);
        }
    }

    synchronized void release() {
        if (latest != null) {
            var unused = latest.thenAccept(charge -> charge.refund(1));
            latest = null;
            held.remove(this);
            policy.countSlots(-1);
        }
    }
}
