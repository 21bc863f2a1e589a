package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Span;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Splits a hot key over sibling keys, each with an equal part of the limit, so that no one Redis core carries it. The
 * parts add up to the limit, so it is never passed. A charge tries the next sibling in turn; if that one is spent it
 * looks at them all and takes what it needs from those that have some left, so nothing is stranded.
 */
final class SiblingStore implements Store {

    /** Other instances can empty a sibling between the look and the take. */
    private static final int MAX_ATTEMPTS = 4;

    /** How long a sibling's last answer is a better guess at what it has left than its neighbour's newest. */
    private static final long RECENT = Span.SECOND;

    private final Store store;
    private final Cache<Account, Family> families = Caffeine.newBuilder()
            .maximumWeight(200_000)
            .<Account, Family>weigher((account, family) -> family.seen.length)
            .executor(Runnable::run)
            .build();

    SiblingStore(Store store) {
        this.store = store;
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).limit().sharing().shards() > 1) {
                return Scatter.apply(charges, this::storeOf);
            }
        }
        return store.apply(charges);
    }

    private Store storeOf(Charge charge) {
        int shards = charge.limit().sharing().shards();
        return shards == 1 ? store : families.get(charge.account(), account -> new Family(shards));
    }

    /** One account's siblings. */
    private final class Family implements Store {

        /** Only the headers rest on these, so races over them are harmless. */
        private final @Nullable Outcome[] seen;

        private final AtomicInteger turn =
                new AtomicInteger(ThreadLocalRandom.current().nextInt());

        /** Until then all siblings together have under 2% left, and one's refusal can stand for them all. */
        private volatile long spentUntil;

        Family(int shards) {
            seen = new Outcome[shards];
        }

        @Override
        public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
            Charge whole = charges.get(0);
            if (whole.action() == Action.RESET) {
                spentUntil = 0;
            }
            CompletableFuture<Outcome> outcome = whole.action() == Action.TAKE
                    ? take(whole)
                    : askAll(whole, whole.action()).thenApply(all -> summary(whole, all, left(all) >= whole.amount()));
            return outcome.thenApply(List::of);
        }

        private CompletableFuture<Outcome> take(Charge whole) {
            int index = nextSibling();
            Charge part = part(whole, index, Action.TAKE, whole.amount());
            if (part.neverFits()) {
                return gather(whole, 1);
            }
            return store.apply(part).thenCompose(outcome -> {
                seen[index] = outcome;
                if (outcome.fits()) {
                    return completedFuture(allowed(
                            outcome, estimate(outcome, whole), new Pieces(whole, List.of(part), List.of(outcome))));
                }
                // A sibling that is down stands for its own part alone, and must not be waited for twice.
                return outcome.degraded() || outcome.at() < spentUntil ? completedFuture(outcome) : gather(whole, 1);
            });
        }

        private CompletableFuture<Outcome> gather(Charge whole, int attempt) {
            return askAll(whole, Action.PEEK).thenCompose(answers -> {
                List<Outcome> all = withoutTheUnreachable(whole, answers);
                noteIfSpent(whole.limit(), all);
                if (whole.neverFits() || left(all) < whole.amount() || attempt > MAX_ATTEMPTS) {
                    return completedFuture(summary(whole, all, false));
                }
                List<Charge> pieces = pieces(whole, all);
                return store.apply(pieces)
                        .thenCompose(taken -> Outcome.allFit(taken)
                                ? completedFuture(allowed(
                                        taken.get(0), left(all) - whole.amount(), new Pieces(whole, pieces, taken)))
                                : gather(whole, attempt + 1));
            });
        }

        /** Taking from one that has just timed out would wait for it again. It serves its part when its turn comes. */
        private List<Outcome> withoutTheUnreachable(Charge whole, List<Outcome> all) {
            if (!oneWillDo(whole) || all.stream().allMatch(Outcome::degraded)) {
                return all;
            }
            return all.stream()
                    .map(each ->
                            each.degraded() ? Outcome.refused(0, Span.SECOND, each.at(), Outcome.Source.LOCAL) : each)
                    .toList();
        }

        private boolean oneWillDo(Charge whole) {
            return whole.amount() <= whole.limit().capacity() / seen.length;
        }

        /** Or else an overloaded limit would send every request to every primary, just when it can least afford to. */
        private void noteIfSpent(Limit limit, List<Outcome> all) {
            long hundredth = limit.capacity() / 100;
            if (hundredth >= seen.length && left(all) < hundredth) {
                Outcome any = all.get(0);
                long refill = (long)
                        ((double) hundredth / limit.count() * limit.period().micros());
                long until = any.at() + Math.min(refill, RefusalCache.TRUSTED_FOR);
                spentUntil = limit.algorithm() == Algorithm.FIXED_WINDOW ? Math.min(until, any.resetAt()) : until;
            }
        }

        private List<Charge> pieces(Charge whole, List<Outcome> all) {
            List<Charge> pieces = new ArrayList<>();
            long needed = whole.amount();
            int first = nextSibling();
            for (int i = 0; i < seen.length && (needed > 0 || pieces.isEmpty()); i++) {
                int index = (first + i) % seen.length;
                long piece = Math.min(needed, all.get(index).remaining());
                if (piece > 0 || needed == 0) {
                    pieces.add(part(whole, index, Action.TAKE, piece));
                    needed -= piece;
                }
            }
            return pieces;
        }

        private CompletableFuture<List<Outcome>> askAll(Charge whole, Action action) {
            List<Charge> parts = new ArrayList<>(seen.length);
            for (int i = 0; i < seen.length; i++) {
                long capacity = whole.limit().part(i, seen.length).capacity();
                parts.add(part(whole, i, action, Math.min(whole.amount(), capacity)));
            }
            return store.apply(parts).thenApply(all -> {
                Arrays.setAll(seen, all::get);
                return all;
            });
        }

        /** The wait is until one sibling can bear the charge or, if none could alone, until all are full. */
        private Outcome summary(Charge whole, List<Outcome> all, boolean fits) {
            Comparator<Outcome> byWait = Comparator.comparingLong(each -> each.fits() ? 0 : each.retryIn());
            Outcome decisive = oneWillDo(whole) ? Collections.min(all, byWait) : Collections.max(all, byWait);
            Outcome.Source source = all.stream()
                    .map(Outcome::source)
                    .max(Comparator.naturalOrder())
                    .orElseThrow();
            boolean never = whole.neverFits();
            long wait = never ? Outcome.NEVER : fits ? 0 : Math.max(1, decisive.fits() ? 0 : decisive.retryIn());
            return new Outcome(
                    fits && !never, left(all), 0, wait, decisive.at(), decisive.resetAt(), source, Receipt.NONE);
        }

        private Outcome allowed(Outcome part, long remaining, Receipt receipt) {
            return Outcome.allowed(remaining, part.at(), part.resetAt(), part.source(), receipt);
        }

        private long estimate(Outcome newest, Charge whole) {
            long left = 0;
            for (Outcome each : seen) {
                left += each != null && newest.at() - each.at() < RECENT
                        ? each.remaining()
                        : newest.remaining() + whole.amount();
            }
            return Math.min(left, whole.limit().capacity() - whole.amount());
        }

        private long left(List<Outcome> all) {
            return all.stream().mapToLong(Outcome::remaining).sum();
        }

        /** The receipt for what some siblings bore of a charge. */
        private final class Pieces implements Receipt {

            private final Charge whole;
            private final List<Outcome> taken;
            private final long[] held;

            Pieces(Charge whole, List<Charge> pieces, List<Outcome> taken) {
                this.whole = whole;
                this.taken = taken;
                this.held = new long[pieces.size()];
                Arrays.setAll(held, i -> pieces.get(i).amount());
            }

            @Override
            public synchronized void refund(long amount) {
                spentUntil = 0;
                long rest = amount;
                for (int i = 0; i < held.length && rest > 0; i++) {
                    long own = Math.min(rest, held[i]);
                    taken.get(i).receipt().refund(own);
                    held[i] -= own;
                    rest -= own;
                }
            }

            /** On all of them alike, or the others would go on as if nothing were owed. */
            @Override
            public CompletableFuture<Receipt> owe(long amount) {
                List<Charge> pieces = new ArrayList<>();
                int first = nextSibling();
                for (int i = 0; i < Math.min(seen.length, amount); i++) {
                    long own = amount / seen.length + (i < amount % seen.length ? 1 : 0);
                    pieces.add(part(whole, (first + i) % seen.length, Action.SETTLE, own));
                }
                return store.apply(pieces).thenApply(debts -> new Pieces(whole, pieces, debts));
            }
        }

        private int nextSibling() {
            return Math.floorMod(turn.getAndIncrement(), seen.length);
        }

        private Charge part(Charge whole, int index, Action action, long amount) {
            return Charge.of(
                    action, whole.limit().part(index, seen.length), whole.key().sibling(index, seen.length), amount);
        }
    }
}
