package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.PendingAnswer;
import dev.ratelimit.store.Receipt;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One decision on its way to Redis. */
final class PendingDecision extends PendingAnswer {

    /** Which other decisions it can share a call with. */
    enum RoutingMode {
        /** Any: the server is no cluster. */
        ANY,
        /** Those for its slot: a cluster refuses a script whose keys are in several. */
        SAME_SLOT,
        /** None, because its slot is moving. Redis then refuses a call with more than one key. */
        ALONE,
        /** None, and it goes to the node that its slot is moving to. */
        ASKING;

        boolean isAlone() {
            return this == ALONE || this == ASKING;
        }
    }

    final RoutingMode routing;

    /** The thread that waits for it, and may be asked to read its reply. */
    @Nullable
    Thread waiter;

    /** Each charge's key in Redis. The caller's thread works them out, so that the one that writes has less to do. */
    Script.Key[] keys = {};

    PendingDecision(List<Charge> charges, RoutingMode routing, long deadline) {
        super(charges, deadline);
        this.routing = routing;
    }

    int slot() {
        return charges.get(0).state().digest().slot();
    }

    @Override
    protected void finish(List<Receipt> receipts) {
        complete(receipts);
        if (waiter != null && !waiter.equals(Thread.currentThread())) {
            LockSupport.unpark(waiter);
        }
    }
}
