package dev.ratelimit.aop;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.rule.Exchange;
import dev.ratelimit.rule.Ledger;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/**
 * One call to an annotated method, from its charge to the end of its work. A controller method shares its request's
 * ledger, and so is charged once with the filter; any other call has a ledger of its own.
 */
final class Call {

    private final Guard guard;
    private final MethodInvocation invocation;
    private final @Nullable Exchange exchange;
    private final boolean handler;
    private final Ledger ledger;
    private final Scope scope;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile boolean authenticated;

    Call(Engine engine, Guard guard, MethodInvocation invocation, @Nullable Exchange exchange, Scope scope) {
        this.guard = guard;
        this.invocation = invocation;
        this.exchange = exchange;
        this.handler = exchange != null && exchange.isHandledBy(guard.method());
        this.ledger = exchange != null && handler ? exchange.ledger() : new Ledger(engine);
        this.scope = scope;
        if (handler) {
            // The request ends the ledger, but the work can outlast a request that timed out.
            ledger.workBegan();
        }
    }

    boolean isHandler() {
        return handler;
    }

    Verdict charge() {
        return ledger.admit(guard.rules(), scope);
    }

    CompletableFuture<Verdict> chargeAsync() {
        return ledger.admitAsync(guard.rules(), scope);
    }

    /** Runs the method, or if it is refused its fallback. */
    @Nullable
    Object answer(Verdict verdict) throws Throwable {
        if (!verdict.allowed()) {
            Fallback fallback = guard.fallbacks().get(verdict.policy());
            if (fallback == null) {
                throw new RateLimitExceededException(verdict);
            }
            return fallback.invoke(invocation.getThis(), invocation.getArguments(), verdict);
        }
        if (exchange != null && !verdict.standings().isEmpty()) {
            exchange.ledger().show(verdict);
            exchange.announce();
        }
        if (handler) {
            ledger.handlerBegan(guard.rules());
        }
        // Asked now: by the end, Spring Security has cleared its context.
        authenticated = ledger.awaitsEnd() && scope.getUser() != null;
        // Later advice looks the invocation up by thread, and this may no longer be the caller's.
        return guard.isReactive() ? ExposeInvocationInterceptor.INSTANCE.invoke(invocation) : invocation.proceed();
    }

    /** The work is over, and has failed unless this is null. Only the first end counts. */
    void end(@Nullable Throwable failure) {
        if (failure != null && exchange instanceof ReactiveExchange reactive) {
            reactive.callFailed(failure);
        }
        if (handler) {
            leave();
        } else if (!ended.getAndSet(true)) {
            ledger.finish(failure == null ? 200 : 500, () -> authenticated);
        }
    }

    /** Ends it with no refund: it was cancelled, or its request will judge the result. */
    void leave() {
        if (!ended.getAndSet(true)) {
            ledger.workEnded();
        }
    }
}
