package dev.ratelimit.aop;

import dev.ratelimit.rule.Exchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** A request that no thread belongs to. It travels in Reactor's context, with this type as its key. */
public interface ReactiveExchange extends Exchange {

    /** Completes once {@link #identity} is up to date. */
    Mono<Void> identify();

    /** Where its work goes on after a wait. */
    Scheduler home();

    /** Tells that an annotated call failed, before Spring looks for an exception handler. */
    void callFailed(Throwable failure);
}
