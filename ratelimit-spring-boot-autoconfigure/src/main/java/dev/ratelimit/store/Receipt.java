package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;

/** The way back to the store, account and window that a charge was taken from. Nobody need wait for the results. */
@FunctionalInterface
public interface Receipt {

    Receipt NONE = change -> {};

    /** Adds a debt or, if {@code change} is negative, gives that much back. */
    void settle(long change);

    /** Keeps a slot alive, and returns the receipt to use from now on. */
    default CompletableFuture<Receipt> renew() {
        return completedFuture(this);
    }
}
