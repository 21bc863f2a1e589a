package dev.ratelimit.aop;

import dev.ratelimit.Decision;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The method that answers in place of a refused one. */
public record Fallback(Method method, boolean takesDecision) {

    /** Throws {@link IllegalArgumentException} with the cause and the fix. */
    public static Fallback find(String name, Method limited, Class<?> type) {
        Class<?>[] same = limited.getParameterTypes();
        Class<?>[] withDecision = Arrays.copyOf(same, same.length + 1);
        withDecision[same.length] = Decision.class;
        Method found = ReflectionUtils.findMethod(type, name, withDecision);
        if (found == null) {
            found = ReflectionUtils.findMethod(type, name, same);
        }
        if (found == null || found.equals(limited)) {
            String parameters = Arrays.stream(same).map(Class::getSimpleName).collect(Collectors.joining(", "));
            throw new IllegalArgumentException(type.getSimpleName() + " has no other method " + name + "(" + parameters
                    + "). Add one with those parameters, optionally followed by a Decision.");
        }
        if (!ClassUtils.isAssignable(limited.getReturnType(), found.getReturnType())) {
            throw new IllegalArgumentException(
                    name + " returns " + found.getReturnType().getSimpleName() + ". Make it return "
                            + limited.getReturnType().getSimpleName() + ".");
        }
        return new Fallback(found, found.getParameterCount() > same.length);
    }

    @Nullable
    Object invoke(@Nullable Object target, @Nullable Object[] arguments, Decision decision) throws Throwable {
        @Nullable Object[] passed = Arrays.copyOf(arguments, method.getParameterCount());
        if (takesDecision) {
            passed[arguments.length] = decision;
        }
        return AopUtils.invokeJoinpointUsingReflection(target, method, passed);
    }
}
