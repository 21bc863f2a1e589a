package dev.ratelimit.aop;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.PermitRequest;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Outcome;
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

    private final LimitedMethod method;
    private final MethodInvocation invocation;
    private final Caller caller;
    private final @Nullable Reservation ofRequest;
    private final boolean handler;
    private final Reservation reservation;
    private final ExpressionRoot root;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile boolean authenticated;

    LimitedCall(LimitedMethod method, MethodInvocation invocation, Caller caller, Supplier<@Nullable Identity> user) {
        this.method = method;
        this.invocation = invocation;
        this.caller = caller;
        this.ofRequest = caller.reservation();
        this.handler = caller.isHandledBy(method.limits.method());
        this.reservation = ofRequest != null && handler ? ofRequest : new Reservation(method.engine);
        this.root = new ExpressionRoot(caller.facts(), user, method.limits.parameterNames(), invocation.getArguments());
        if (caller.facts() == null) {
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

    Decision charge() {
        List<PermitRequest> requests = requests();
        if (method.listener != null) {
            return method.listener.admit(requests, reservation);
        }
        Decision decision;
        do {
            decision = reservation.acquire(requests, null);
        } while (!decision.allowed()
                && !method.limits.fallbacks().containsKey(decision.policy())
                && ConsumerThread.waitsOut(decision));
        return decision;
    }

    CompletableFuture<Decision> chargeAsync() {
        return reservation.acquireAsync(requests(), null);
    }

    private List<PermitRequest> requests() {
        try {
            return PermitRequest.of(
                    method.limits.policies(), root, PermitRequest.Basis.CALL, method.engine.keyStates());
        } catch (RuntimeException failure) {
            reservation.undo();
            throw failure;
        }
    }

    /** Runs the method, or if it is refused its fallback. */
    @Nullable
    Object proceed(Decision decision) throws Throwable {
        if (!decision.allowed()) {
            Fallback fallback = method.limits.fallbacks().get(decision.policy());
            if (fallback == null) {
                // For a handler, this gives back what the filter charged: none of the request's work has been done.
                reservation.undo();
                throw new RateLimitExceededException(decision);
            }
            return fallback.invoke(invocation.getThis(), invocation.getArguments(), decision);
        }
        if (handler) {
            reservation.confirm();
        } else if (ofRequest != null) {
            ofRequest.include(reservation);
        }
        caller.writeHeaders();
        if (reservation.awaitsEnd()) {
            // Asked now, because by the end Spring Security has cleared its context.
            boolean signedIn = ofRequest != null && caller.identity() != null;
            authenticated = root.getUser() != null || signedIn;
        }
        supply(invocation, decision);
        // Later advice looks the invocation up by thread, and this may no longer be the caller's.
        return method.result != ResultKind.PLAIN
                ? ExposeInvocationInterceptor.INSTANCE.invoke(invocation)
                : invocation.proceed();
    }

    /** Gives the method its decision, where its caller has passed null for one. */
    static void supply(MethodInvocation invocation, Decision decision) {
        @Nullable Object[] arguments = invocation.getArguments();
        for (int i = 0; i < arguments.length; i++) {
            if (arguments[i] == null && invocation.getMethod().getParameterTypes()[i] == Decision.class) {
                arguments[i] = decision;
            }
        }
    }

    /** The work is over, and has failed unless {@code failure} is null. Only the first end counts. */
    void end(@Nullable Throwable failure) {
        if (failure != null) {
            caller.callFailed(failure);
        }
        if (!ended.getAndSet(true)) {
            // A handler's refund depends on the response's status, so its request applies it.
            if (!handler) {
                reservation.applyRefundWhen(new Outcome(failure == null ? 200 : 500, authenticated, failure != null));
            }
            reservation.workEnded();
        }
    }

    /** Ends the call with no refund. */
    void cancel() {
        if (!ended.getAndSet(true)) {
            reservation.abandon();
            reservation.workEnded();
        }
    }
}
