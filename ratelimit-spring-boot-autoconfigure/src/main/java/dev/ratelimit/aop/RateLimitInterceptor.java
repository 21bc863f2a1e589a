package dev.ratelimit.aop;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.expression.Identities;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.rule.Exchange;
import dev.ratelimit.rule.Surroundings;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodClassKey;
import org.springframework.util.ClassUtils;

/** Limits calls to annotated methods. */
public final class RateLimitInterceptor implements MethodInterceptor {

    private static final boolean REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Mono", RateLimitInterceptor.class.getClassLoader());

    private final Engine engine;
    private final Guards source;
    private final Surroundings surroundings;
    private final @Nullable ReactiveCalls reactive;
    private final Map<MethodClassKey, Guard> guards = new ConcurrentHashMap<>();

    public RateLimitInterceptor(Engine engine, Guards source, Surroundings surroundings, Identities identities) {
        this.engine = engine;
        this.source = source;
        this.surroundings = surroundings;
        this.reactive = REACTOR ? new ReactiveCalls(engine, surroundings, identities) : null;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object target = invocation.getThis();
        if (target == null || !engine.enabled()) {
            return invocation.proceed();
        }
        Guard guard = guard(invocation.getMethod(), target);
        if (reactive != null) {
            if (guard.isReactive()) {
                return reactive.limit(guard, (ProxyMethodInvocation) invocation);
            }
            ReactiveCalls.refuseToBlock(guard.method());
        }
        Exchange exchange = surroundings.exchange();
        Scope scope = surroundings.scope(exchange, guard.parameterNames(), invocation.getArguments());
        return run(new Call(engine, guard, invocation, exchange, scope));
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

    private static @Nullable Object run(Call call) throws Throwable {
        Object result;
        try {
            result = call.answer(call.charge());
        } catch (Throwable failure) {
            call.end(failure);
            throw failure;
        }
        if (result instanceof CompletionStage<?> stage) {
            var unused = stage.whenComplete((value, failure) -> call.end(failure));
        } else {
            call.end(null);
        }
        return result;
    }
}
