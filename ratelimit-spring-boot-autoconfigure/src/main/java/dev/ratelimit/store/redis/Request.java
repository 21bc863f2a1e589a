package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One decision on its way to Redis. */
final class Request {

    final List<Charge> charges;
    final CompletableFuture<List<Outcome>> answer = new CompletableFuture<>();

    /** The pipeline's tick at which it stops waiting. */
    final long deadline;

    Request(List<Charge> charges, long deadline) {
        this.charges = charges;
        this.deadline = deadline;
    }

    int slot() {
        return charges.get(0).key().slot();
    }
}
