package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One decision on its way to Redis. */
final class Request {

    /** How it travels. */
    enum Way {
        /** In one call with others. */
        SHARED,
        /** In a call of its own, because its slot is moving. */
        ALONE,
        /** Alone, to the node that its slot is moving to. */
        ASKING
    }

    final List<Charge> charges;
    final Way way;
    final CompletableFuture<List<Outcome>> answer = new CompletableFuture<>();

    /** When it stops waiting, by the {@link Pulse}. */
    final long deadline;

    Request(List<Charge> charges, Way way, long deadline) {
        this.charges = charges;
        this.way = way;
        this.deadline = deadline;
    }

    int slot() {
        return charges.get(0).key().slot();
    }
}
