package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.Store;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * One key's usage of one limit, apart from what is only reserved on any instance. Whatever outlasts a request, as a ban
 * or an event does, follows this.
 *
 * @param look the store's answer to a look at the limit
 */
record SettledUsage(Receipt look, long reserved) {

    /** Looks again at the limit of one of the hold's receipts. Empty if the shared store did not answer. */
    static CompletableFuture<Optional<SettledUsage>> read(Store store, Hold hold, Receipt receipt) {
        if (!hold.policy().mayHaveReservations()) {
            return completedFuture(Optional.of(new SettledUsage(receipt, 0)).filter(usage -> !receipt.degraded()));
        }
        Charge charge = receipt.charge();
        Limit reservations = hold.allowance().reservations();
        List<Charge> looks = List.of(
                new Charge(Action.PEEK, charge.limit(), charge.state(), charge.amount(), charge.maxWait()),
                new Charge(Action.PEEK, reservations, charge.state().under(reservations.name()), 0));
        return store.apply(looks, false)
                .thenApply(receipts -> receipts.stream().anyMatch(Receipt::degraded)
                        ? Optional.empty()
                        : Optional.of(new SettledUsage(
                                receipts.get(0),
                                charge.limit().slots() ? 0 : receipts.get(1).used())));
    }

    /** Whether the charge would be refused even if every reservation were given back. */
    boolean refuses() {
        // What a leaky bucket has left is places in its queue, of which any cost takes one.
        long needed = look.limit().algorithm() == Algorithm.LEAKY_BUCKET
                ? 1
                : look.charge().amount();
        return !look.fits()
                && (reserved <= 0
                        || look.retryIn() == Receipt.NEVER
                        || look.left() + look.credits().balance() + reserved < needed);
    }

    boolean isAbove(double fraction) {
        return look.use(reserved) > fraction;
    }

    long remaining() {
        return Math.max(0, look.left() + reserved) + look.credits().balance();
    }
}
