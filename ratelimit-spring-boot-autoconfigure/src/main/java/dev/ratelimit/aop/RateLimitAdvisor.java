package dev.ratelimit.aop;

import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.util.function.SingletonSupplier;

/** Puts the interceptor before every annotated method. */
@SuppressWarnings("serial")
public final class RateLimitAdvisor extends StaticMethodMatcherPointcutAdvisor {

    /** After method authorisation, so that forbidden calls cost nothing; before a transaction takes a connection. */
    private static final int ORDER = 1_000;

    /** The interceptor is looked up at the first call: advisors are made before most beans can be. */
    public RateLimitAdvisor(Supplier<RateLimitInterceptor> interceptor) {
        SingletonSupplier<RateLimitInterceptor> once = SingletonSupplier.of(interceptor);
        setAdvice((MethodInterceptor) invocation -> once.obtain().invoke(invocation));
        setClassFilter(Annotations::mayBeOn);
        setOrder(ORDER);
    }

    @Override
    public boolean matches(Method method, Class<?> type) {
        return !Annotations.governing(AopUtils.getMostSpecificMethod(method, type), type)
                .isEmpty();
    }
}
