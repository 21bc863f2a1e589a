package dev.ratelimit.aop;

import dev.ratelimit.engine.Reservation;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.security.Identities;
import dev.ratelimit.security.ReactiveSecurity;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/**
 * A call to an annotated method that returns a publisher or suspends. Each subscription is charged, and only then runs the method.
 * It keeps what the calling thread knew, since subscribers may come on other threads.
 */
final class ReactiveCall {

    private final LimitedMethod method;
    private final ProxyMethodInvocation invocation;
    private final Thread callingThread = Thread.currentThread();
    private final @Nullable CurrentRequest requestOfThread;
    private final @Nullable CallOrigin originOfThread;
    private final @Nullable Identity userOfThread;

    ReactiveCall(
            LimitedMethod method,
            ProxyMethodInvocation invocation,
            @Nullable CurrentRequest request,
            @Nullable CallOrigin origin,
            @Nullable Identity user) {
        this.method = method;
        this.invocation = invocation;
        this.requestOfThread = request;
        this.originOfThread = origin;
        this.userOfThread = user;
        if (request != null) {
            // The request remembers its address, for a subscription that comes when a servlet request is over.
            var unused = request.ip();
        }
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
        ReactiveRequest request = context.getOrDefault(ReactiveRequest.class, null);
        Scheduler scheduler = scheduler(request);
        return begin(request, context)
                .flatMap(call -> charge(call, request, scheduler)
                        .<Object>flatMap(decision -> Mono.from(proceed(call, decision)))
                        .doOnSuccess(value -> call.end(null))
                        .doOnError(call::end)
                        .doOnCancel(call::cancel));
    }

    private Flux<Object> flux(ContextView context) {
        ReactiveRequest request = context.getOrDefault(ReactiveRequest.class, null);
        Scheduler scheduler = scheduler(request);
        return begin(request, context)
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

    private Mono<LimitedCall> begin(@Nullable ReactiveRequest request, ContextView context) {
        CallOrigin origin = originOfThread != null ? originOfThread : context.getOrDefault(CallOrigin.class, null);
        Identity known = userOfThread == null && origin != null ? origin.user() : userOfThread;
        return user(request)
                .singleOptional()
                .map(user -> new LimitedCall(
                        method,
                        invocation.invocableClone(),
                        request != null ? request : requestOfThread,
                        origin,
                        () -> user.orElse(known)));
    }

    private Mono<Identity> user(@Nullable ReactiveRequest request) {
        if (!method.limits.needsUser()) {
            return Mono.empty();
        }
        Mono<Identity> ofSubscriber = ReactiveSecurity.context().mapNotNull(Identities::of);
        return request == null
                ? ofSubscriber
                : request.identify().then(ofSubscriber).switchIfEmpty(Mono.fromSupplier(request::identity));
    }

    private Mono<Reservation> charge(LimitedCall call, @Nullable ReactiveRequest request, Scheduler scheduler) {
        // Spring subscribes on the thread of the request, field or message, whose thread-locals a controller expects.
        boolean handlesFieldOrMessage =
                method.inController && originOfThread != null && !Schedulers.isInNonBlockingThread();
        boolean stays = request == null
                && (call.isHandler() || handlesFieldOrMessage)
                && Thread.currentThread().equals(callingThread);
        return stays
                ? Mono.fromSupplier(call::charge)
                : Mono.defer(() -> ReactiveRequest.await(call.chargeAsync(), () -> scheduler));
    }

    private Publisher<?> proceed(LimitedCall call, Reservation decision) {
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
}
