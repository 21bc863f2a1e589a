package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;

/** The way back to the store, account and window that a charge was taken from. Nobody need wait for the results. */
public interface Receipt {

    /** For a charge that nobody recorded. */
    Receipt NONE = new Receipt() {
        @Override
        public void refund(long amount) {}

        @Override
        public CompletableFuture<Receipt> owe(long amount) {
            return completedFuture(this);
        }
    };

    /** Gives back at most what was charged. */
    void refund(long amount);

    /** Charges more, whether it fits or not. That lands in the present, and so has a receipt of its own. */
    CompletableFuture<Receipt> owe(long amount);

    /** Keeps a slot alive, and returns the receipt to use from now on. */
    default CompletableFuture<Receipt> renew() {
        return completedFuture(this);
    }
}
