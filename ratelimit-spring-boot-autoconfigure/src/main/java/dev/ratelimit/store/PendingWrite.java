package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Usage, or a refund, that the shared store has yet to get. It issues the local charges that it sums up, so that their
 * refunds come off it, or follow it to the store. Guarded by its {@link SharedUsage}.
 */
final class PendingWrite implements Store {

    static final int BYTES = 88;

    private final SharedUsage usage;
    final Limit limit;
    final long began;

    long amount;

    /** The time of the latest usage, or the stamp of the charge that is refunded. */
    long stamp;

    long expiresAt;

    /** Whether it is on its way, or was sent and nobody knows yet whether it arrived. */
    boolean sent;

    private long refundedSinceSent;
    private @Nullable Charge receipt;

    PendingWrite(SharedUsage usage, Limit limit, long began) {
        this.usage = usage;
        this.limit = limit;
        this.began = began;
    }

    /** What it will come to, once it and its refunds have arrived. */
    long net() {
        return amount - refundedSinceSent;
    }

    Charge charge(long charged) {
        Charge charge = new Attempt(this, charged);
        charge.stamp = stamp;
        return charge;
    }

    /** The store has taken it, with this result; or with null, it certainly has not. */
    void resolve(@Nullable Charge result) {
        long refunded;
        synchronized (usage) {
            refunded = refundedSinceSent;
            refundedSinceSent = 0;
            sent = false;
            receipt = result;
            amount -= refunded;
            usage.resolved(this, result != null);
        }
        if (result != null && refunded > 0) {
            result.sendRefund(refunded);
        }
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> settlements) {
        Charge settlement = settlements.get(0);
        if (settlement.amount() < 0 || settlement.action() == Action.RENEW) {
            refund(Math.abs(settlement.amount()));
        }
        return settlement.amount() <= 0
                ? DONE
                : usage.store
                        .apply(new Charge(Action.SETTLE, limit, settlement.state(), settlement.amount()))
                        .thenAccept(settlement::copyResult);
    }

    private void refund(long refunded) {
        Charge written;
        synchronized (usage) {
            written = receipt;
            if (sent) {
                refundedSinceSent += refunded;
            } else {
                amount -= Math.min(amount, refunded);
            }
            usage.discardEstimate();
        }
        if (written != null) {
            written.sendRefund(refunded);
        }
    }

    /** One attempt to write it. */
    static final class Attempt extends Charge {

        final PendingWrite write;

        private Attempt(PendingWrite write, long amount) {
            super(Action.SETTLE, write.limit, write.usage.state, amount);
            this.write = write;
        }
    }
}
