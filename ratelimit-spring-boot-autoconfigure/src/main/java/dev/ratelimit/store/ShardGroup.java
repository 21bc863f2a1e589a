package dev.ratelimit.store;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Splits one hot key over shards, each a key with an equal part of the limit, so that no one Redis core carries it. The
 * parts add up to the limit, so it is never passed. A charge tries the next shard in turn; if that one is spent it
 * looks at them all and takes what it needs from those that have some left, so nothing is stranded.
 */
final class ShardGroup implements Store {

    /** Other instances can empty a shard between the look and the take. */
    private static final int MAX_ATTEMPTS = 4;

    /** How long a shard's last answer is a better guess at what it has left than its neighbour's newest. */
    private static final long RECENT = RatePeriod.SECOND;

    private final Store store;
    private final int shards;

    /** Each shard's last answer. Only the headers rest on these, so races over them are harmless. */
    private final long[] seenAt;

    private final long[] seenRemaining;
    private final AtomicInteger turn =
            new AtomicInteger(ThreadLocalRandom.current().nextInt());

    /** Until then all shards together have under 2% left, and one's refusal can stand for them all. */
    private volatile long spentUntil;

    ShardGroup(Store store, int shards) {
        this.store = store;
        this.shards = shards;
        this.seenAt = new long[shards];
        this.seenRemaining = new long[shards];
    }

    int bytes() {
        return 88 + 2 * Long.BYTES * shards;
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        Charge whole = charges.get(0);
        whole.state().keepFor(RECENT);
        if (whole.action() == Action.RESET) {
            spentUntil = 0;
        }
        return whole.action() == Action.TAKE
                ? take(whole)
                : askAll(whole, whole.action()).thenAccept(all -> summarise(whole, all, left(all) >= whole.amount()));
    }

    private CompletableFuture<Void> take(Charge whole) {
        int index = nextShard();
        Charge part = part(whole, index, Action.TAKE, whole.amount());
        if (part.neverFits()) {
            return gather(whole, 1);
        }
        return store.apply(List.of(part)).thenCompose(done -> {
            see(index, part);
            if (part.fits) {
                return allow(whole, List.of(part), estimate(part, whole));
            }
            // A shard that is down stands for its own part alone, and must not be waited for twice.
            if (part.degraded() || part.at < spentUntil) {
                whole.copyResult(part);
                return DONE;
            }
            return gather(whole, 1);
        });
    }

    private CompletableFuture<Void> gather(Charge whole, int attempt) {
        return askAll(whole, Action.PEEK).thenCompose(all -> {
            skipUnreachable(whole, all);
            noteIfSpent(whole.limit(), all);
            if (whole.neverFits() || left(all) < whole.amount() || attempt > MAX_ATTEMPTS) {
                summarise(whole, all, false);
                return DONE;
            }
            List<Charge> pieces = pieces(whole, all);
            return store.apply(pieces)
                    .thenCompose(done -> Charge.allFit(pieces)
                            ? allow(whole, pieces, left(all) - whole.amount())
                            : gather(whole, attempt + 1));
        });
    }

    /** Taking from a shard that has just timed out would wait for it again. It serves its part when its turn comes. */
    private void skipUnreachable(Charge whole, List<Charge> all) {
        if (fitsOneShard(whole) && !all.stream().allMatch(Charge::degraded)) {
            all.stream()
                    .filter(Charge::degraded)
                    .forEach(each -> each.refuse(0, RatePeriod.SECOND, each.at, Charge.Source.LOCAL));
        }
    }

    private boolean fitsOneShard(Charge whole) {
        return whole.amount() <= whole.limit().capacity() / shards;
    }

    /**
     * Without this, an overloaded limit would send every request to every primary, just when it can least afford to.
     */
    private void noteIfSpent(Limit limit, List<Charge> all) {
        long hundredth = limit.capacity() / 100;
        if (hundredth >= shards && left(all) < hundredth) {
            Charge any = all.get(0);
            long refill =
                    (long) ((double) hundredth / limit.count() * limit.period().micros());
            long until = any.at + Math.min(refill, RefusalCache.TRUSTED_FOR);
            spentUntil = limit.algorithm() == Algorithm.FIXED_WINDOW ? Math.min(until, any.resetAt) : until;
        }
    }

    private List<Charge> pieces(Charge whole, List<Charge> all) {
        List<Charge> pieces = new ArrayList<>();
        long needed = whole.amount();
        int first = nextShard();
        for (int i = 0; i < shards && (needed > 0 || pieces.isEmpty()); i++) {
            int index = (first + i) % shards;
            long piece = Math.min(needed, all.get(index).remaining());
            if (piece > 0 || needed == 0) {
                pieces.add(part(whole, index, Action.TAKE, piece));
                needed -= piece;
            }
        }
        return pieces;
    }

    private CompletableFuture<List<Charge>> askAll(Charge whole, Action action) {
        List<Charge> parts = new ArrayList<>(shards);
        for (int i = 0; i < shards; i++) {
            parts.add(part(
                    whole,
                    i,
                    action,
                    Math.min(whole.amount(), whole.limit().part(i, shards).capacity())));
        }
        return store.apply(parts).thenApply(done -> {
            for (int i = 0; i < shards; i++) {
                see(i, parts.get(i));
            }
            return parts;
        });
    }

    private void see(int index, Charge answer) {
        seenAt[index] = answer.at;
        seenRemaining[index] = answer.remaining();
    }

    /** The wait is until one shard can bear the charge or, if none could alone, until all are full. */
    private void summarise(Charge whole, List<Charge> all, boolean fits) {
        Comparator<Charge> byWait = Comparator.comparingLong(each -> each.fits ? 0 : each.retryIn);
        Charge decisive = fitsOneShard(whole) ? Collections.min(all, byWait) : Collections.max(all, byWait);
        Charge.Source source =
                all.stream().map(Charge::source).max(Comparator.naturalOrder()).orElseThrow();
        whole.allow(left(all), decisive.at, decisive.resetAt, source, null);
        if (whole.neverFits() || !fits) {
            whole.fits = false;
            whole.retryIn = whole.neverFits() ? Charge.NEVER : Math.max(1, decisive.fits ? 0 : decisive.retryIn);
        }
    }

    private CompletableFuture<Void> allow(Charge whole, List<Charge> pieces, long remaining) {
        Charge first = pieces.get(0);
        whole.allow(remaining, first.at, first.resetAt, first.source, new Pieces(pieces));
        return DONE;
    }

    private long estimate(Charge newest, Charge whole) {
        long left = 0;
        for (int i = 0; i < shards; i++) {
            left += newest.at - seenAt[i] < RECENT ? seenRemaining[i] : newest.remaining() + whole.amount();
        }
        return Math.min(left, whole.limit().capacity() - whole.amount());
    }

    private static long left(List<Charge> all) {
        return all.stream().mapToLong(Charge::remaining).sum();
    }

    private int nextShard() {
        return Math.floorMod(turn.getAndIncrement(), shards);
    }

    private Charge part(Charge whole, int index, Action action, long amount) {
        ClientKey shard = ClientKey.of(whole.state().digest().shard(index, shards));
        LimitState state =
                whole.state().key().owner().get(shard).limit(whole.limit().name());
        return new Charge(action, whole.limit().part(index, shards), state, amount);
    }

    /** Settles a charge that some shards bore. */
    private final class Pieces implements Store {

        private final List<Charge> taken;
        private final long[] held;

        Pieces(List<Charge> taken) {
            this.taken = taken;
            this.held = taken.stream().mapToLong(Charge::amount).toArray();
        }

        @Override
        public CompletableFuture<Void> apply(List<? extends Charge> settlements) {
            Charge settlement = settlements.get(0);
            return settlement.amount() > 0 ? addDebt(settlement) : refund(-settlement.amount());
        }

        private synchronized CompletableFuture<Void> refund(long amount) {
            spentUntil = 0;
            long rest = amount;
            for (int i = 0; i < held.length && rest > 0; i++) {
                long own = Math.min(rest, held[i]);
                taken.get(i).sendRefund(own);
                held[i] -= own;
                rest -= own;
            }
            return DONE;
        }

        /** A debt lies on all shards alike, or the others would go on as if nothing were owed. */
        private CompletableFuture<Void> addDebt(Charge debt) {
            List<Charge> pieces = new ArrayList<>();
            int first = nextShard();
            for (int i = 0; i < Math.min(shards, debt.amount()); i++) {
                long own = debt.amount() / shards + (i < debt.amount() % shards ? 1 : 0);
                pieces.add(part(debt, (first + i) % shards, Action.SETTLE, own));
            }
            return store.apply(pieces).thenCompose(done -> allow(debt, pieces, 0));
        }
    }
}
