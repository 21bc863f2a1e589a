package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps usage. */
@FunctionalInterface
public interface Store {

    /** What a store returns when it has answered without waiting. */
    CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

    /**
     * Applies all of the charges or, if any does not fit, none. They share one action, and no two have the same limit
     * and key.
     *
     * @return completes when each charge holds its result; a failure of Redis is a result too, never an exception
     */
    CompletableFuture<Void> apply(List<? extends Charge> charges);

    /** Applies one charge, and completes with it. */
    default CompletableFuture<Charge> apply(Charge charge) {
        return apply(List.of(charge)).thenApply(done -> charge);
    }
}
