package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One decision on its way to Redis. */
final class PendingDecision {

    /** How it travels. */
    enum RoutingMode {
        /** In one call with others. */
        SHARED,
        /** In a call of its own, because its slot is moving. */
        ALONE,
        /** Alone, to the node that its slot is moving to. */
        ASKING
    }

    final List<? extends Charge> charges;
    final RoutingMode routing;
    final CompletableFuture<Script.Readings> answer = new CompletableFuture<>();

    /** When it stops waiting, by the {@link DeadlineTimer}. */
    final long deadline;

    PendingDecision(List<? extends Charge> charges, RoutingMode routing, long deadline) {
        this.charges = charges;
        this.routing = routing;
        this.deadline = deadline;
    }

    int slot() {
        return charges.get(0).state().digest().slot();
    }
}
