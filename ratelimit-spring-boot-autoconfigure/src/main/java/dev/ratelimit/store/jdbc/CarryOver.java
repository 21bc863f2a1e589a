package dev.ratelimit.store.jdbc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.LimitState;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.SharedStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Brings a month's or year's usage from the store that its policy has left. Each instance looks there when it first meets a
 * key, and adds what none has added yet. Soon after its start it keeps looking, since older instances may still count there.
 */
record CarryOver(SharedStore former, Worker worker, long startedAt) {

    private static final long DEPLOYMENT = Duration.ofMinutes(15).toNanos();
    private static final long BETWEEN_LOOKS = Duration.ofSeconds(1).toNanos();

    /** Completes, in a bounded time, once the database has the usage or that has failed for now. */
    CompletableFuture<?> before(List<Charge> charges) {
        return CompletableFuture.allOf(charges.stream()
                .filter(charge ->
                        charge.limit().period().calendar() && charge.limit().billing() != null)
                .map(this::carry)
                .toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<?> carry(Charge charge) {
        // A state of its own, so that the former store is never told what the database has answered.
        LimitState state = charge.state().under(charge.limit().name() + ":former");
        Progress progress = state.part(Progress.class, Progress::new);
        long now = System.nanoTime();
        boolean again =
                progress.done && progress.lookedAt - startedAt < DEPLOYMENT && now - progress.lookedAt > BETWEEN_LOOKS;
        if ((progress.done && !again) || !former.isUsable(state.digest()) || !worker.isUsable()) {
            return completedFuture(false);
        }
        progress.lookedAt = now;
        CompletableFuture<?> carried = former.apply(new Charge(Action.PEEK, charge.limit(), state, 0))
                .thenCompose(look -> look.degraded() || look.used() <= progress.carried
                        ? completedFuture(!look.degraded())
                        : worker.submitInTime(transaction -> add(transaction, charge, look))
                                .thenApply(added -> {
                                    progress.carried = look.used();
                                    return added;
                                }))
                .handle((done, failure) -> progress.done = failure == null && done);
        // A request waits only for the first look.
        return again ? completedFuture(false) : carried;
    }

    private static boolean add(Transaction transaction, Charge charge, Receipt look) {
        Counters counters = new Counters(transaction);
        // Credits were not spent on it.
        Limit limit = charge.limit().withoutCredits();
        String carried = transaction.id("carried", limit.name(), charge.state().digest());
        transaction.lock(
                Stream.concat(Stream.of(carried), counters.rowsOf(charge)).toList());
        long missing = look.used() - transaction.getNumber(carried);
        if (missing > 0 && look.resetAt() > transaction.now()) {
            var unused = counters.decide(List.of(new Charge(Action.SETTLE, limit, charge.state(), missing)), () -> 0);
            counters.putCounters();
            transaction.putNumber(carried, look.used(), look.resetAt());
        }
        return true;
    }

    void close() {
        former.close();
    }

    private static final class Progress implements LimitState.Part {

        volatile boolean done;
        volatile long lookedAt;
        volatile long carried;

        @Override
        public int bytes() {
            return 32;
        }
    }
}
