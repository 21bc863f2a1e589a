package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.policy.Span;
import java.util.ArrayList;
import java.util.Collections;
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

    /** Advances whenever room is made, so that a refusal that was on its way meanwhile is not kept. */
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
        List<Outcome> refused = recall(charges, null);
        if (refused != null) {
            return completedFuture(refused);
        }
        long asked = sequence.get();
        return store.apply(charges).thenApply(outcomes -> learn(charges, outcomes, asked));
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

    /** Refusals from what is known: recently, or at all for the charges that {@code answered} had to fall back on. */
    private @Nullable List<Outcome> recall(List<Charge> charges, @Nullable List<Outcome> answered) {
        List<Outcome> refused = null;
        for (int i = 0; i < charges.size(); i++) {
            Charge charge = charges.get(i);
            Spent known = spent.getIfPresent(charge.account());
            if (known == null) {
                continue;
            }
            long age = ticker.micros() - known.learnedAt;
            if (answered == null ? known.repeats(charge, age) : answered.get(i).degraded() && known.bars(charge, age)) {
                if (refused == null) {
                    refused = new ArrayList<>(Collections.nCopies(charges.size(), Outcome.UNASKED));
                }
                refused.set(i, known.refusal(age));
            }
        }
        return refused;
    }

    private List<Outcome> learn(List<Charge> charges, List<Outcome> outcomes, long asked) {
        boolean taken = Outcome.allFit(outcomes);
        boolean degraded = false;
        List<Outcome> watched = new ArrayList<>(outcomes.size());
        for (int i = 0; i < outcomes.size(); i++) {
            Charge charge = charges.get(i);
            Outcome outcome = outcomes.get(i);
            degraded |= outcome.degraded();
            if (charge.limit().slots()) {
                // Any instance may free a slot at any moment.
                watched.add(outcome);
                continue;
            }
            boolean exhausted = outcome.retryIn() > 0 && (taken || !outcome.fits());
            if (exhausted && !outcome.degraded()) {
                spent.put(charge.account(), new Spent(charge, outcome, ticker.micros()));
                if (lastRefund(charge).get() > asked) {
                    spent.invalidate(charge.account());
                }
            }
            watched.add(outcome.with(outcome.remaining(), change -> {
                outcome.receipt().settle(change);
                forget(charge);
            }));
        }
        List<Outcome> refused = degraded ? recall(charges, outcomes) : null;
        if (refused == null) {
            return watched;
        }
        Scatter.giveBack(charges, outcomes);
        return refused;
    }

    /** A charge that was refused, or that took the last permit. */
    private record Spent(Charge charge, Outcome outcome, long learnedAt) {

        boolean repeats(Charge next, long age) {
            return age < TRUSTED_FOR && !outcome.fits() && next.amount() == charge.amount() && bars(next, age);
        }

        boolean bars(Charge next, long age) {
            return age >= 0
                    && age < outcome.retryIn()
                    && next.amount() >= (outcome.fits() ? 1 : charge.amount())
                    && next.patience() == charge.patience()
                    && next.limit().count() == charge.limit().count()
                    && next.limit().capacity() == charge.limit().capacity();
        }

        Outcome refusal(long age) {
            boolean never = outcome.retryIn() == Outcome.NEVER;
            long wait = never ? Outcome.NEVER : outcome.retryIn() - age;
            long resetAt = never ? outcome.resetAt() : outcome.at() + outcome.retryIn();
            return new Outcome(
                    false, outcome.remaining(), 0, wait, outcome.at() + age, resetAt, outcome.source(), Receipt.NONE);
        }
    }
}
