package dev.ratelimit.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Accounts;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Bookkeeper;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.CounterState;
import dev.ratelimit.store.Reading;
import dev.ratelimit.store.Receipt;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Decides charges within one transaction, by the arithmetic that the memory store has. */
final class Counters extends Bookkeeper {

    private final Transaction transaction;
    private final UsageTable usage;
    private final Map<Object, String> ids = new HashMap<>();
    private final Map<String, CounterState> counters = new HashMap<>();

    /** Those that may have changed. */
    private final Map<String, Limit> charged = new HashMap<>();

    Counters(Transaction transaction) {
        this.transaction = transaction;
        this.usage = transaction.usage;
    }

    static String creditsId(Transaction transaction, Accounts.Id account) {
        return transaction.id("credits", account.policy(), account.key());
    }

    private String id(Accounts.Id account) {
        return ids.computeIfAbsent(account, same -> creditsId(transaction, account));
    }

    private String id(Charge charge) {
        return ids.computeIfAbsent(
                charge.state(),
                same -> transaction.id(charge.limit().name(), charge.state().digest()));
    }

    /** The rows that the charge reads. */
    Stream<String> rowsOf(Charge charge) {
        Limit.Billing billing = charge.limit().billing();
        return billing != null && billing.spendsCredits()
                ? Stream.of(
                        id(charge),
                        id(new Accounts.Id(billing.policy(), charge.state().digest())))
                : Stream.of(id(charge));
    }

    /** Takes all or nothing. {@code order} is that of the receipts' {@link Reading}s. */
    List<Receipt> decide(List<Charge> charges, LongSupplier order) {
        long now = transaction.now();
        boolean mayTake = charges.size() == 1
                || !charges.get(0).action().asks()
                || charges.stream()
                        .allMatch(charge ->
                                apply(counter(charge), charge, now, false).fits());
        List<Receipt> receipts = new ArrayList<>(charges.size());
        for (Charge charge : charges) {
            if (charge.action() == Action.RESET) {
                counters.put(id(charge), CounterState.of(charge.limit()));
            }
            CounterState counter = counter(charge);
            Receipt receipt = apply(counter, charge, now, mayTake);
            if (!charge.limit().isBan() && (receipt.isTaken() || transaction.get(id(charge)) != null)) {
                charged.put(id(charge), charge.limit());
            }
            receipts.add(receipt.with(new Reading(counter.summary(charge.limit(), now), order.getAsLong(), 0, null)));
        }
        return receipts;
    }

    private CounterState counter(Charge charge) {
        return counters.computeIfAbsent(id(charge), id -> {
            CounterState counter = CounterState.of(charge.limit());
            byte[] content = transaction.get(id);
            if (content != null) {
                // A ban's text follows its three numbers.
                double[] numbers = new double[charge.limit().isBan() ? 3 : content.length / Double.BYTES];
                ByteBuffer.wrap(content).asDoubleBuffer().get(numbers);
                counter.load(numbers);
            }
            return counter;
        });
    }

    /** Hands the changed counters to the transaction. */
    void putCounters() {
        charged.forEach((id, limit) -> {
            CounterState counter = requireNonNull(counters.get(id));
            double[] numbers = counter.toNumbers();
            ByteBuffer content = ByteBuffer.allocate(numbers.length * Double.BYTES);
            content.asDoubleBuffer().put(numbers);
            if (!Arrays.equals(content.array(), transaction.get(id))) {
                // Rounded up, so that a busy row's entry in the index of expiries seldom changes.
                long step = Math.max(RatePeriod.MINUTE, limit.period().micros() / 8);
                transaction.put(
                        id,
                        content.array(),
                        (Math.max(transaction.now(), counter.expiresAt(limit, transaction.now())) / step + 2) * step);
            }
        });
    }

    @Override
    protected long balance(Accounts.Id account) {
        return transaction.getNumber(id(account));
    }

    @Override
    protected void addToBalance(Accounts.Id account, long change) {
        transaction.putNumber(id(account), Accounts.balanceAfter(balance(account), change), Transaction.FOR_EVER);
    }

    @Override
    protected long creditsSpentIn(Period period) {
        return usage.creditsSpentIn(period);
    }

    @Override
    protected void addUsage(Period period, long used, long credits) {
        usage.add(period, used, credits);
    }

    @Override
    protected void move(long formerEnd, Period period) {
        usage.move(formerEnd, period);
    }
}
