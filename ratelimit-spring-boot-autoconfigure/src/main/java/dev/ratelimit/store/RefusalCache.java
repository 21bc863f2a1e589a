package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.policy.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a refused key again without asking, so that a flood costs Redis almost nothing. Such an answer is at most
 * {@link #TRUSTED_FOR} old, which bounds how late this instance sees another's refund or reset. While Redis is unusable
 * it stands until its wait ends: the fallback starts from zero, and would hand a spent key a fresh allowance.
 */
final class RefusalCache implements Store {

    static final long TRUSTED_FOR = 250 * Span.MILLISECOND;

    private static final int MAX_ENTRIES = 100_000;

    private final Store store;
    private final Ticker ticker;
    private final Cache<Account, Spent> spent = Caffeine.newBuilder()
            .maximumSize(MAX_ENTRIES)
            .executor(Runnable::run)
            .build();

    /** When room was last made for some keys, so that a refusal that was on its way meanwhile is not kept. */
    private final AtomicLong[] refunds =
            Stream.generate(AtomicLong::new).limit(256).toArray(AtomicLong[]::new);

    private final AtomicLong sequence = new AtomicLong();

    RefusalCache(Store store, Ticker ticker) {
        this.store = store;
        this.ticker = ticker;
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        if (charges.get(0).action() == Action.RESET) {
            charges.forEach(this::forget);
        }
        if (charges.get(0).action() != Action.TAKE) {
            return store.apply(charges);
        }
        @Nullable Spent[] known = known(charges);
        List<Outcome> refused = known == null ? null : repeated(charges, known);
        if (refused != null) {
            return completedFuture(refused);
        }
        long asked = sequence.get();
        return store.apply(charges).thenApply(outcomes -> learn(charges, outcomes, known, asked));
    }

    void forget() {
        spent.invalidateAll();
    }

    private void forget(Charge charge) {
        lastRefund(charge).set(sequence.incrementAndGet());
        spent.invalidate(charge.account());
    }

    private AtomicLong lastRefund(Charge charge) {
        return refunds[charge.key().slot() % refunds.length];
    }

    /** Each charge's entry; null if none has one, as is usual. */
    private @Nullable Spent @Nullable [] known(List<Charge> charges) {
        @Nullable Spent[] known = null;
        for (int i = 0; i < charges.size(); i++) {
            Spent entry = spent.getIfPresent(charges.get(i).account());
            if (entry != null) {
                known = known != null ? known : new Spent[charges.size()];
                known[i] = entry;
            }
        }
        return known;
    }

    /** Null unless some limit has just refused the same; also if an older refusal might mean a longer wait. */
    private @Nullable List<Outcome> repeated(List<Charge> charges, @Nullable Spent[] known) {
        long now = ticker.micros();
        List<Outcome> outcomes = new ArrayList<>(charges.size());
        for (int i = 0; i < known.length; i++) {
            Spent entry = known[i];
            if (entry == null || !entry.bars(charges.get(i), now)) {
                outcomes.add(Outcome.UNASKED);
            } else if (entry.repeats(charges.get(i), now)) {
                outcomes.add(entry.refusal(now));
            } else {
                return null;
            }
        }
        return Outcome.allFit(outcomes) ? null : outcomes;
    }

    private List<Outcome> learn(
            List<Charge> charges, List<Outcome> outcomes, @Nullable Spent @Nullable [] known, long asked) {
        boolean taken = Outcome.allFit(outcomes);
        List<Outcome> answers = new ArrayList<>(outcomes.size());
        for (int i = 0; i < outcomes.size(); i++) {
            Charge charge = charges.get(i);
            Outcome outcome = outcomes.get(i);
            if (charge.limit().slots()) {
                // Any instance may free a slot at any moment.
                answers.add(outcome);
            } else if (outcome.degraded()) {
                answers.add(despiteOutage(charge, outcome));
            } else {
                note(charge, outcome, taken, known == null ? null : known[i], asked);
                answers.add(outcome.with(outcome.remaining(), new Watched(outcome.receipt(), charge)));
            }
        }
        if (taken && !Outcome.allFit(answers)) {
            Scatter.giveBack(charges, outcomes);
        }
        return answers;
    }

    private void note(Charge charge, Outcome outcome, boolean taken, @Nullable Spent before, long asked) {
        if (outcome.retryIn() > 0 && (taken || !outcome.fits())) {
            spent.put(charge.account(), Spent.of(charge, outcome, ticker.micros(), before));
            if (lastRefund(charge).get() > asked) {
                spent.invalidate(charge.account());
            }
        } else if (before != null && outcome.remaining() + charge.amount() >= before.amount()) {
            // It has room again, perhaps through another instance's refund or reset.
            spent.asMap().remove(charge.account(), before);
        }
    }

    private Outcome despiteOutage(Charge charge, Outcome fallback) {
        long now = ticker.micros();
        for (Spent entry = spent.getIfPresent(charge.account()); entry != null; entry = entry.cheapest()) {
            if (entry.bars(charge, now)) {
                return entry.refusal(now);
            }
        }
        return fallback;
    }

    /** Forgets the refusal when room is made. */
    private final class Watched implements Receipt {

        private final Receipt receipt;
        private final Charge charge;

        Watched(Receipt receipt, Charge charge) {
            this.receipt = receipt;
            this.charge = charge;
        }

        @Override
        public void refund(long amount) {
            receipt.refund(amount);
            forget(charge);
        }

        @Override
        public CompletableFuture<Receipt> owe(long amount) {
            return receipt.owe(amount).thenApply(debt -> new Watched(debt, charge));
        }
    }
}
