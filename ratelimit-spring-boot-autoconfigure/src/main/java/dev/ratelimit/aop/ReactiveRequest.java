package dev.ratelimit.aop;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** A request that no thread belongs to. It travels in Reactor's context, with this type as its key. */
public interface ReactiveRequest extends CurrentRequest {

    /** Completes once {@link #identity} is up to date. */
    Mono<Void> identify();

    /** Where the request's work goes on after a wait. */
    Scheduler scheduler();

    /** Tells that an annotated call failed, before Spring looks for an exception handler. */
    void callFailed(Throwable failure);

    /**
     * Emits a decision's result at once if it is known, and otherwise on the scheduler: what follows must not run on
     * the limiter's own threads. Cancelling leaves the decision to finish, so that its reservation can free a slot it
     * takes.
     */
    static <T> Mono<T> await(CompletableFuture<T> decision, Supplier<Scheduler> scheduler) {
        Mono<T> result = Mono.fromFuture(decision, true);
        return decision.isDone() ? result : result.publishOn(scheduler.get());
    }
}
