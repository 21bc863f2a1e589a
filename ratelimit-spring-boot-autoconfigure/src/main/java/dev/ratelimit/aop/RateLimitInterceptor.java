package dev.ratelimit.aop;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.security.Identities;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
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
    private final Map<MethodClassKey, LimitedMethod> byMethod = new ConcurrentHashMap<>();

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
        LimitedMethod method = methodOf(invocation.getMethod(), target);
        CurrentRequest request = requests.current();
        CallOrigin origin = CallOrigin.bound();
        if (request != null && origin != null && !request.isHandledBy(method.limits.method())) {
            // The request only carries the work, as a SockJS post carries a message of the session's user.
            request = null;
        }
        Supplier<@Nullable Identity> user =
                request != null ? request::identity : origin != null ? origin::identity : Identities::current;
        if (REACTOR) {
            if (method.result != ResultKind.PLAIN) {
                return new ReactiveCall(method, (ProxyMethodInvocation) invocation, request, origin, user.get())
                        .result();
            }
            ReactiveCall.refuseToBlock(method);
        }
        return run(new LimitedCall(method, invocation, request, origin, user));
    }

    private LimitedMethod methodOf(Method called, Object target) {
        MethodClassKey key = new MethodClassKey(called, target.getClass());
        LimitedMethod method = byMethod.get(key);
        if (method == null) {
            LimitedMethod read = new LimitedMethod(engine, source.of(called, ClassUtils.getUserClass(target)));
            method = byMethod.computeIfAbsent(key, absent -> read);
        }
        return method;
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
