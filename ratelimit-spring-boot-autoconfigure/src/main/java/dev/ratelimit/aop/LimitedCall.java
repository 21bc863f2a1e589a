package dev.ratelimit.aop;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.PolicyCharge;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.RequestFacts;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/**
 * One call to an annotated method, from its charge to the end of its work. A controller method shares its request's
 * reservation, and so is charged once with the filter; any other call has a reservation of its own.
 */
final class LimitedCall {

    private final MethodLimits limits;
    private final boolean deferred;
    private final MethodInvocation invocation;
    private final @Nullable CurrentRequest request;
    private final boolean handler;
    private final Reservation reservation;
    private final ExpressionRoot root;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile boolean authenticated;
    private volatile List<PolicyCharge> charges = List.of();

    /** A call with an {@code origin} in place of a request has no response to write its figures to. */
    LimitedCall(
            LimitedMethod method,
            MethodInvocation invocation,
            @Nullable CurrentRequest request,
            @Nullable CallOrigin origin,
            Supplier<@Nullable Identity> user) {
        this.limits = method.limits;
        this.deferred = method.result != ResultKind.PLAIN;
        this.invocation = invocation;
        this.request = request;
        this.handler = request != null && request.isHandledBy(limits.method());
        this.reservation = request != null && handler ? request.reservation() : new Reservation(method.engine);
        RequestFacts facts = request == null && origin != null ? origin.request() : request;
        this.root = new ExpressionRoot(facts, user, limits.parameterNames(), invocation.getArguments());
        if (facts == null) {
            method.warnIfCallerIsUnknown(root);
        }
        if (handler) {
            // The work can outlast a request that timed out.
            reservation.workBegan();
        }
    }

    boolean isHandler() {
        return handler;
    }

    Reservation charge() {
        return reservation.acquire(prepare(), null);
    }

    CompletableFuture<Reservation> chargeAsync() {
        return reservation.acquireAsync(prepare(), null);
    }

    private List<PolicyCharge> prepare() {
        try {
            charges = reservation.prepare(limits.policies(), List.of(), root);
            return charges;
        } catch (RuntimeException failure) {
            reservation.undo();
            throw failure;
        }
    }

    /** Runs the method, or if it is refused its fallback. */
    @Nullable
    Object proceed(Reservation decision) throws Throwable {
        if (!decision.allowed()) {
            Fallback fallback = limits.fallbacks().get(decision.policy());
            if (fallback == null) {
                // For a handler, this gives back what the filter charged: none of the request's work has been done.
                reservation.undo();
                throw new RateLimitExceededException(decision);
            }
            return fallback.invoke(invocation.getThis(), invocation.getArguments(), decision);
        }
        if (request != null) {
            if (handler) {
                reservation.confirm();
            } else {
                request.reservation().show(reservation.figures());
            }
            request.writeHeaders();
        }
        if (reservation.awaitsEnd()) {
            // Asked now, because by the end Spring Security has cleared its context.
            boolean ofRequest = request != null && request.identity() != null;
            authenticated = root.getUser() != null || ofRequest;
        }
        // Later advice looks the invocation up by thread, and this may no longer be the caller's.
        return deferred ? ExposeInvocationInterceptor.INSTANCE.invoke(invocation) : invocation.proceed();
    }

    /** The work is over, and has failed unless {@code failure} is null. Only the first end counts. */
    void end(@Nullable Throwable failure) {
        if (failure != null && request instanceof ReactiveRequest reactive) {
            reactive.callFailed(failure);
        }
        if (!ended.getAndSet(true)) {
            // A handler's refund depends on the response's status, so its request applies it.
            if (!handler) {
                reservation.applyRefundWhen(failure == null ? 200 : 500, authenticated);
            }
            reservation.workEnded();
        }
    }

    /** Ends the call with no refund. */
    void cancel() {
        if (!ended.getAndSet(true)) {
            PolicyCharge.abandon(charges);
            reservation.workEnded();
        }
    }
}
