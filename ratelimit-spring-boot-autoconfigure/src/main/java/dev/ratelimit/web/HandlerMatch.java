package dev.ratelimit.web;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.web.method.HandlerMethod;

/** Where a handler mapping sends a request: the handler, and the pattern and variables that it leaves in attributes. */
public record HandlerMatch(
        @Nullable Object handler,
        @Nullable Object pattern,
        @Nullable Object variables) {

    public static final HandlerMatch NONE = new HandlerMatch(null, null, null);

    String route() {
        return Objects.toString(pattern, "(no route)");
    }

    @Nullable
    String pathVariable(String name) {
        return variables instanceof Map<?, ?> map ? Objects.toString(map.get(name), null) : null;
    }

    /** Whether the handler is this method, as a class or one of its interfaces declares it. */
    public static boolean isMethod(@Nullable Object handler, Method method) {
        return handler instanceof HandlerMethod chosen
                && chosen.getMethod().getName().equals(method.getName())
                && chosen.getMethod().getParameterCount() == method.getParameterCount()
                && (chosen.getMethod().getDeclaringClass().isAssignableFrom(method.getDeclaringClass())
                        || method.getDeclaringClass().isAssignableFrom(chosen.getBeanType()));
    }
}
