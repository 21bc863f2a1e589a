package dev.ratelimit.store;

import java.util.concurrent.CompletableFuture;

/** The receipt of a store that keeps usage itself. */
record StampedReceipt(Store store, Charge charge, long stamp) implements Receipt {

    @Override
    public void settle(long change) {
        var unused = send(Action.SETTLE, change);
    }

    @Override
    public CompletableFuture<Receipt> renew() {
        return send(Action.RENEW, charge.amount()).thenApply(renewed -> renewed.degraded() ? this : renewed.receipt());
    }

    private CompletableFuture<Outcome> send(Action action, long amount) {
        return store.apply(new Charge(action, charge.limit(), charge.key(), amount, 0, stamp));
    }
}
