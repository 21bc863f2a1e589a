package dev.ratelimit.aop;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.security.Identities;
import dev.ratelimit.security.ReactiveSecurity;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/**
 * A call to an annotated method that returns a publisher. Each subscription is charged, and only then runs the method.
 * It keeps what the calling thread knew, since subscribers may come on other threads.
 */
final class ReactiveCall {

    private final Engine engine;
    private final MethodLimits limits;
    private final ProxyMethodInvocation invocation;
    private final Thread callingThread = Thread.currentThread();
    private final @Nullable CurrentRequest requestOfThread;
    private final @Nullable Identity userOfThread;

    ReactiveCall(
            Engine engine, MethodLimits limits, ProxyMethodInvocation invocation, @Nullable CurrentRequest request) {
        this.engine = engine;
        this.limits = limits;
        this.invocation = invocation;
        this.requestOfThread = request;
        this.userOfThread = request != null ? request.identity() : Identities.current();
        if (request != null) {
            // The request remembers its address, for a subscription that comes when a servlet request is over.
            var unused = request.ip();
        }
    }

    /** A non-blocking thread serves many requests, which would all stand still while it waited for Redis. */
    static void refuseToBlock(Method method) {
        if (Schedulers.isInNonBlockingThread()) {
            throw new IllegalStateException(
                    "@RateLimited on " + method.getDeclaringClass().getSimpleName() + "."
                            + method.getName() + " would block the thread "
                            + Thread.currentThread().getName()
                            + ". Make the method return a Mono or Flux, or call it on Schedulers.boundedElastic().");
        }
    }

    Object publisher() {
        return limits.method().getReturnType() == Mono.class
                ? Mono.deferContextual(this::mono)
                : Flux.deferContextual(this::flux);
    }

    private Mono<Object> mono(ContextView context) {
        ReactiveRequest request = context.getOrDefault(ReactiveRequest.class, null);
        Scheduler scheduler = scheduler(request);
        return begin(request)
                .flatMap(call -> charge(call, request, scheduler)
                        .<Object>flatMap(decision -> Mono.from(proceed(call, decision)))
                        .doOnSuccess(value -> call.end(null))
                        .doOnError(call::end)
                        .doOnCancel(call::cancel));
    }

    private Flux<Object> flux(ContextView context) {
        ReactiveRequest request = context.getOrDefault(ReactiveRequest.class, null);
        Scheduler scheduler = scheduler(request);
        return begin(request)
                .flatMapMany(call -> charge(call, request, scheduler)
                        .<Object>flatMapMany(decision -> proceed(call, decision))
                        .doOnComplete(() -> call.end(null))
                        .doOnError(call::end)
                        .doOnCancel(call::cancel));
    }

    /** A subscriber on a thread that may block goes on on another such thread. */
    private static Scheduler scheduler(@Nullable ReactiveRequest request) {
        if (!Schedulers.isInNonBlockingThread()) {
            return Schedulers.boundedElastic();
        }
        return request != null ? request.scheduler() : Schedulers.parallel();
    }

    private Mono<LimitedCall> begin(@Nullable ReactiveRequest request) {
        return user(request)
                .singleOptional()
                .map(user -> new LimitedCall(
                        engine,
                        limits,
                        invocation.invocableClone(),
                        request != null ? request : requestOfThread,
                        () -> user.orElse(userOfThread)));
    }

    private Mono<Identity> user(@Nullable ReactiveRequest request) {
        if (!limits.needsUser()) {
            return Mono.empty();
        }
        Mono<Identity> ofSubscriber = ReactiveSecurity.context().mapNotNull(Identities::of);
        return request == null
                ? ofSubscriber
                : request.identify().then(ofSubscriber).switchIfEmpty(Mono.fromSupplier(request::identity));
    }

    private Mono<Reservation> charge(LimitedCall call, @Nullable ReactiveRequest request, Scheduler scheduler) {
        // Spring MVC subscribes on the request's thread, whose thread-locals a controller method expects.
        boolean stays =
                request == null && call.isHandler() && Thread.currentThread().equals(callingThread);
        return stays
                ? Mono.fromSupplier(call::charge)
                : Mono.defer(() -> ReactiveRequest.await(call.chargeAsync(), () -> scheduler));
    }

    private static Publisher<?> proceed(LimitedCall call, Reservation decision) {
        try {
            return call.proceed(decision) instanceof Publisher<?> result ? result : Mono.empty();
        } catch (Throwable failure) {
            return Mono.error(failure);
        }
    }
}
