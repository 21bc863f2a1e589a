package dev.ratelimit.aop;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Decision;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.security.Identities;
import dev.ratelimit.security.ReactiveSecurity;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/**
 * A call to an annotated method that returns a publisher or suspends. Each subscription is charged, and only then runs
 * the method. It keeps what the calling thread knew, since subscribers may come on other threads.
 */
public final class ReactiveCall {

    private final LimitedMethod method;
    private final ProxyMethodInvocation invocation;
    private final Thread callingThread = Thread.currentThread();
    private final Caller ofThread;
    private final @Nullable Identity userOfThread;

    ReactiveCall(LimitedMethod method, ProxyMethodInvocation invocation, Caller ofThread) {
        this.method = method;
        this.invocation = invocation;
        this.ofThread = ofThread;
        this.userOfThread = ofThread.apart(null).identity();
    }

    /**
     * Emits a decision's result at once if it is known, and otherwise on the scheduler: what follows must not run on the
     * limiter's own threads. Cancelling leaves the decision to finish, so that its reservation can free a slot it takes.
     */
    public static <T> Mono<T> await(CompletableFuture<T> decision, Supplier<Scheduler> scheduler) {
        Mono<T> result = Mono.fromFuture(decision, true);
        return decision.isDone() ? result : result.publishOn(scheduler.get());
    }

    /** Completes once the caller's identity is up to date. */
    public static Mono<Void> identify(Caller caller) {
        return caller.identification() instanceof Mono<?> pending ? pending.then() : Mono.empty();
    }

    /** Where a caller's work goes on without blocking. */
    public static Scheduler nonBlocking(Caller caller) {
        Executor eventLoop = caller.eventLoop();
        // As an ExecutorService, it would be interrupted by a cancellation.
        return eventLoop == null ? Schedulers.parallel() : Schedulers.fromExecutor(task -> eventLoop.execute(task));
    }

    /** A non-blocking thread serves many requests, which would all stand still while it waited for Redis. */
    static void refuseToBlock(LimitedMethod method) {
        if (Schedulers.isInNonBlockingThread()) {
            throw new IllegalStateException("@RateLimited on " + method + " would block the thread "
                    + Thread.currentThread().getName()
                    + ". Make the method return a Mono or Flux, or call it on Schedulers.boundedElastic().");
        }
    }

    Object result() {
        return switch (method.result) {
            case MONO, SUSPENDING -> Mono.deferContextual(this::mono);
            case FLOW -> KotlinFlows.toFlow(Flux.deferContextual(this::flux));
            default -> Flux.deferContextual(this::flux);
        };
    }

    private Mono<Object> mono(ContextView context) {
        Subscription subscription = new Subscription(context);
        return subscription
                .begin()
                .flatMap(call -> subscription
                        .charge(call)
                        .<Object>flatMap(decision -> Mono.from(proceed(call, decision)))
                        .doOnSuccess(value -> call.end(null))
                        .doOnError(call::end)
                        .doOnCancel(call::cancel));
    }

    private Flux<Object> flux(ContextView context) {
        Subscription subscription = new Subscription(context);
        return subscription
                .begin()
                .flatMapMany(call -> subscription
                        .charge(call)
                        .<Object>flatMapMany(decision -> proceed(call, decision))
                        .doOnComplete(() -> call.end(null))
                        .doOnError(call::end)
                        .doOnCancel(call::cancel));
    }

    private Publisher<?> proceed(LimitedCall call, Decision decision) {
        try {
            Object result = call.proceed(decision);
            if (result == null) {
                return Mono.empty();
            }
            if (result instanceof Publisher<?> publisher) {
                return publisher;
            }
            // A Flow, or the result of a fallback that does not suspend.
            return method.result == ResultKind.SUSPENDING ? Mono.just(result) : KotlinFlows.toFlux(result);
        } catch (Throwable failure) {
            return Mono.error(failure);
        }
    }

    private final class Subscription {
        private final Caller ofContext;
        private final boolean inWebFluxRequest;
        private final boolean mayBlock = !Schedulers.isInNonBlockingThread();

        Subscription(ContextView context) {
            ofContext = requireNonNull(context.getOrDefault(Caller.class, Callers.UNKNOWN));
            inWebFluxRequest = ofContext.reservation() != null;
        }

        Mono<LimitedCall> begin() {
            Caller caller = inWebFluxRequest || ofThread.equals(Callers.UNKNOWN) ? ofContext : ofThread;
            return user().singleOptional()
                    .map(user -> new LimitedCall(
                            method, invocation.invocableClone(), caller, () -> user.orElse(userOfThread)));
        }

        private Mono<Identity> user() {
            if (!method.limits.needsUser()) {
                return Mono.empty();
            }
            boolean byContext = inWebFluxRequest || (userOfThread == null && !ofContext.equals(Callers.UNKNOWN));
            return identify(ofContext)
                    .then(ReactiveSecurity.context().mapNotNull(Identities::of))
                    .switchIfEmpty(byContext ? Mono.fromSupplier(ofContext::identity) : Mono.empty());
        }

        Mono<Decision> charge(LimitedCall call) {
            // Spring subscribes on the thread of the request, field or message, whose thread-locals a controller
            // expects.
            boolean handlesFieldOrMessage = method.inController
                    && mayBlock
                    && ofThread.reservation() == null
                    && !ofThread.equals(Callers.UNKNOWN);
            if (!inWebFluxRequest
                    && (call.isHandler() || handlesFieldOrMessage || ConsumerThread.mayWait())
                    && Thread.currentThread().equals(callingThread)) {
                return Mono.fromSupplier(call::charge);
            }
            // A subscriber on a thread that may block goes on on another such thread.
            return Mono.defer(() ->
                    await(call.chargeAsync(), () -> mayBlock ? Schedulers.boundedElastic() : nonBlocking(ofContext)));
        }
    }
}
