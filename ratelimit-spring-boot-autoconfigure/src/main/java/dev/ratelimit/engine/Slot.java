package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.store.Receipt;
import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A concurrency slot that this instance holds. */
final class Slot {

    private final LivePolicy policy;
    private final Set<Slot> held;

    /** Once nothing can release the slot, renewing it would keep it for ever. */
    private final WeakReference<Standing> holder;

    /** Each renewal gives a new receipt, and a release must wait for it. Null once released. */
    private @Nullable CompletableFuture<Receipt> receipt;

    Slot(Standing standing, Set<Slot> held) {
        this.policy = standing.claim().live();
        this.held = held;
        this.holder = new WeakReference<>(standing);
        this.receipt = completedFuture(standing.outcome().receipt());
        policy.countSlots(1);
    }

    synchronized void renew() {
        if (holder.get() == null) {
            release();
        } else if (receipt != null) {
            receipt = receipt.thenCompose(Receipt::renew);
        }
    }

    synchronized void release() {
        if (receipt != null) {
            var unused = receipt.thenAccept(current -> current.settle(-1));
            receipt = null;
            held.remove(this);
            policy.countSlots(-1);
        }
    }
}
