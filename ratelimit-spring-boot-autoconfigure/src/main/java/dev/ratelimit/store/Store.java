package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps usage. */
@FunctionalInterface
public interface Store {

    /**
     * Applies all of the charges or, if any does not fit, none. They share one action and name distinct accounts.
     *
     * @return an outcome for each charge, in order; trouble with Redis is an outcome too, never an exception
     */
    CompletableFuture<List<Outcome>> apply(List<Charge> charges);

    /** Applies one charge. */
    default CompletableFuture<Outcome> apply(Charge charge) {
        return apply(List.of(charge)).thenApply(outcomes -> outcomes.get(0));
    }
}
