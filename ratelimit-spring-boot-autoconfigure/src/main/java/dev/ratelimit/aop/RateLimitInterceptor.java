package dev.ratelimit.aop;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.security.Identities;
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
final class RateLimitInterceptor implements MethodInterceptor {

    private static final boolean REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Mono", RateLimitInterceptor.class.getClassLoader());

    private final Engine engine;
    private final MethodLimitsSource source;
    private final CurrentRequestProvider requests;
    private final Map<MethodClassKey, MethodLimits> byMethod = new ConcurrentHashMap<>();

    RateLimitInterceptor(Engine engine, MethodLimitsSource source, CurrentRequestProvider requests) {
        this.engine = engine;
        this.source = source;
        this.requests = requests;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object target = invocation.getThis();
        if (target == null || !engine.enabled()) {
            return invocation.proceed();
        }
        MethodLimits limits = limitsOf(invocation.getMethod(), target);
        CurrentRequest request = requests.current();
        if (REACTOR) {
            if (limits.isReactive()) {
                return new ReactiveCall(engine, limits, (ProxyMethodInvocation) invocation, request).publisher();
            }
            ReactiveCall.refuseToBlock(limits.method());
        }
        return run(new LimitedCall(
                engine, limits, invocation, request, request == null ? Identities::current : request::identity));
    }

    private MethodLimits limitsOf(Method method, Object target) {
        MethodClassKey key = new MethodClassKey(method, target.getClass());
        MethodLimits limits = byMethod.get(key);
        if (limits == null) {
            limits = source.of(method, ClassUtils.getUserClass(target));
            byMethod.put(key, limits);
        }
        return limits;
    }

    private static @Nullable Object run(LimitedCall call) throws Throwable {
        Object result;
        try {
            result = call.proceed(call.charge());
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
