package dev.ratelimit.aop;

import dev.ratelimit.engine.Verdict;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** Brings a verdict into Reactor. */
public final class Verdicts {

    private Verdicts() {}

    /**
     * Emits it at once if it is known, and otherwise on the scheduler: what follows must not run on the limiter's own
     * threads. Cancelling leaves the decision to finish, so that its ledger can free a slot that it takes.
     */
    public static Mono<Verdict> await(CompletableFuture<Verdict> verdict, Supplier<Scheduler> scheduler) {
        Mono<Verdict> result = Mono.fromFuture(verdict, true);
        return verdict.isDone() ? result : result.publishOn(scheduler.get());
    }
}
