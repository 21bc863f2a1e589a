package dev.ratelimit.aop;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.rule.Exchange;
import dev.ratelimit.rule.Ledger;
import dev.ratelimit.rule.Surroundings;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodClassKey;
import org.springframework.util.ClassUtils;

/**
 * Limits calls to annotated methods. A controller method shares its request's ledger, and so is charged once with the
 * filter; any other call has a ledger of its own.
 */
public final class RateLimitInterceptor implements MethodInterceptor {

    private final Engine engine;
    private final Guards source;
    private final Surroundings surroundings;
    private final Map<MethodClassKey, Guard> guards = new ConcurrentHashMap<>();

    public RateLimitInterceptor(Engine engine, Guards source, Surroundings surroundings) {
        this.engine = engine;
        this.source = source;
        this.surroundings = surroundings;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object target = invocation.getThis();
        if (target == null || !engine.enabled()) {
            return invocation.proceed();
        }
        Guard guard = guard(invocation.getMethod(), target);
        Exchange exchange = surroundings.exchange();
        boolean handler = exchange != null && exchange.isHandledBy(guard.method());
        Ledger ledger = exchange != null && handler ? exchange.ledger() : new Ledger(engine);
        Scope scope = surroundings.scope(exchange, guard.parameterNames(), invocation.getArguments());

        Verdict verdict = ledger.admit(guard.rules(), scope);
        if (!verdict.allowed()) {
            Fallback fallback = guard.fallbacks().get(verdict.policy());
            if (fallback == null) {
                throw new RateLimitExceededException(verdict);
            }
            return fallback.invoke(target, invocation.getArguments(), verdict);
        }
        if (exchange != null && !verdict.standings().isEmpty()) {
            exchange.ledger().show(verdict);
            exchange.announce();
        }
        if (!ledger.awaitsEnd()) {
            return invocation.proceed();
        }
        // Asked now: by the end, Spring Security has cleared its context.
        boolean authenticated = scope.getUser() != null;
        if (handler) {
            // The request ends the ledger, but a future can outlast a request that timed out.
            ledger.workBegan();
            return proceed(invocation, succeeded -> ledger.workEnded());
        }
        return proceed(invocation, succeeded -> ledger.finish(succeeded ? 200 : 500, () -> authenticated));
    }

    private Guard guard(Method method, Object target) {
        MethodClassKey key = new MethodClassKey(method, target.getClass());
        Guard guard = guards.get(key);
        if (guard == null) {
            guard = source.of(method, ClassUtils.getUserClass(target));
            guards.put(key, guard);
        }
        return guard;
    }

    /** Tells when the work has really ended, and whether it succeeded. */
    private static @Nullable Object proceed(MethodInvocation invocation, Consumer<Boolean> onEnd) throws Throwable {
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable failure) {
            onEnd.accept(false);
            throw failure;
        }
        if (result instanceof CompletionStage<?> stage) {
            var unused = stage.whenComplete((value, failure) -> onEnd.accept(failure == null));
        } else {
            onEnd.accept(true);
        }
        return result;
    }
}
