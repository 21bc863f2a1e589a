package dev.ratelimit.store.jdbc;

import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.PendingAnswer;
import dev.ratelimit.store.Receipt;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Decisions that share a transaction. If it changes anything, it also writes its number in a row of this instance's. So
 * after a commit whose answer was lost, that row tells whether it happened.
 */
final class Batch {

    private static final long NUMBER_KEPT_FOR = 30 * RatePeriod.DAY;

    private final List<PendingAnswer> decisions;
    private final String instance;
    private final AtomicLong order;
    private final long number;
    private List<List<Receipt>> receipts = List.of();

    /** {@code order} numbers this instance's batches and readings. */
    Batch(List<PendingAnswer> decisions, String instance, AtomicLong order) {
        this.decisions = decisions;
        this.instance = instance;
        this.order = order;
        this.number = order.incrementAndGet();
    }

    Batch run(Transaction transaction) {
        Counters counters = new Counters(transaction);
        String own = ownRow(transaction);
        transaction.lock(Stream.concat(
                        Stream.of(own),
                        decisions.stream()
                                .flatMap(each -> each.charges.stream())
                                .flatMap(counters::rowsOf))
                .toList());
        receipts = decisions.stream()
                .map(each -> counters.decide(each.charges, order::incrementAndGet))
                .toList();
        counters.putCounters();
        if (transaction.hasChanges()) {
            record(transaction);
        }
        return this;
    }

    /** Leaves a row for later batches to lock. */
    Batch record(Transaction transaction) {
        var unused = transaction.get(ownRow(transaction));
        transaction.putNumber(ownRow(transaction), number, (transaction.now() / NUMBER_KEPT_FOR + 2) * NUMBER_KEPT_FOR);
        return this;
    }

    /** The lock on the row makes this wait for a transaction that the database has yet to end. */
    boolean hasCommitted(Transaction transaction) {
        return transaction.getNumber(ownRow(transaction)) == number;
    }

    private String ownRow(Transaction transaction) {
        return transaction.id("instance", instance);
    }

    List<PendingAnswer> decisions() {
        return decisions;
    }

    void answer() {
        for (int i = 0; i < decisions.size(); i++) {
            decisions.get(i).answer(receipts.get(i));
        }
    }
}
