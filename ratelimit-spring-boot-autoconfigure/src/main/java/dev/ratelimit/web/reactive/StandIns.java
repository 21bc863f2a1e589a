package dev.ratelimit.web.reactive;

import dev.ratelimit.rule.Exchange;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.objenesis.SpringObjenesis;

/**
 * Lets a controller method that returns a plain value find its request, which it has no Reactor context to look in.
 * Spring calls it on any thread once its arguments are read, so only the object called can tell whose call it is.
 */
public final class StandIns {

    private static final SpringObjenesis OBJENESIS = new SpringObjenesis();
    private static final ThreadLocal<@Nullable Exchange> CURRENT = new ThreadLocal<>();

    private StandIns() {}

    /** The request whose controller method the calling thread is running. */
    public static @Nullable Exchange current() {
        return CURRENT.get();
    }

    /** A copy of the controller's proxy, during whose calls the request is {@link #current}. */
    static Object bind(Object controller, Exchange exchange) {
        if (controller instanceof Factory proxy) {
            Callback[] callbacks = proxy.getCallbacks();
            for (int i = 0; i < callbacks.length; i++) {
                if (callbacks[i] instanceof MethodInterceptor usual) {
                    callbacks[i] = (MethodInterceptor) (self, method, arguments, fast) ->
                            within(exchange, () -> usual.intercept(controller, method, arguments, fast));
                }
            }
            Factory standIn = OBJENESIS.newInstance(proxy.getClass());
            standIn.setCallbacks(callbacks);
            return standIn;
        }
        Class<?> type = controller.getClass();
        if (!Proxy.isProxyClass(type)) {
            return controller;
        }
        InvocationHandler usual = Proxy.getInvocationHandler(controller);
        return Proxy.newProxyInstance(
                type.getClassLoader(),
                type.getInterfaces(),
                (self, method, arguments) -> within(exchange, () -> usual.invoke(controller, method, arguments)));
    }

    private static @Nullable Object within(Exchange exchange, Invocation invocation) throws Throwable {
        CURRENT.set(exchange);
        try {
            return invocation.run();
        } finally {
            CURRENT.remove();
        }
    }

    private interface Invocation {
        @Nullable
        Object run() throws Throwable;
    }
}
