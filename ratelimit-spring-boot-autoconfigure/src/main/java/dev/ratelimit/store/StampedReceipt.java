package dev.ratelimit.store;

import java.util.concurrent.CompletableFuture;

/** The receipt of a store that keeps usage itself. */
record StampedReceipt(Store store, Charge charge, long stamp) implements Receipt {

    @Override
    public void refund(long amount) {
        var unused = send(Action.SETTLE, -amount);
    }

    @Override
    public CompletableFuture<Receipt> owe(long amount) {
        return send(Action.SETTLE, amount).thenApply(Outcome::receipt);
    }

    @Override
    public CompletableFuture<Receipt> renew() {
        return send(Action.RENEW, charge.amount()).thenApply(renewed -> renewed.degraded() ? this : renewed.receipt());
    }

    private CompletableFuture<Outcome> send(Action action, long amount) {
        return store.apply(new Charge(action, charge.limit(), charge.key(), amount, 0, stamp));
    }
}
