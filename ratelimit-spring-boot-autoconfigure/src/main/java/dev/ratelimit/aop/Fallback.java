package dev.ratelimit.aop;

import dev.ratelimit.Decision;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The method that answers in place of a refused one. That of a {@code suspend} method may suspend too.
 *
 * @param shared how many parameters it has in common with the refused method
 */
public record Fallback(Method method, int shared, boolean takesDecision) {

    /** Throws {@link IllegalArgumentException} with the cause and the fix. */
    public static Fallback find(String name, Method limited, Class<?> type) {
        List<Class<?>> same = Signatures.parameters(limited);
        Method found = withParameters(name, limited, type, plus(same, Decision.class));
        boolean takesDecision = found != null;
        if (found == null) {
            found = withParameters(name, limited, type, same);
        }
        if (found == null || found.equals(limited)) {
            String parameters = same.stream().map(Class::getSimpleName).collect(Collectors.joining(", "));
            throw new IllegalArgumentException(type.getSimpleName() + " has no other method " + name + "(" + parameters
                    + "). Add one with those parameters, optionally followed by a Decision.");
        }
        Class<?> wanted = Signatures.result(limited);
        Class<?> given = Signatures.result(found);
        if (!ClassUtils.isAssignable(wanted, given)) {
            throw new IllegalArgumentException(
                    name + " returns " + given.getSimpleName() + ". Make it return " + wanted.getSimpleName() + ".");
        }
        return new Fallback(found, same.size(), takesDecision);
    }

    private static @Nullable Method withParameters(String name, Method limited, Class<?> type, List<Class<?>> written) {
        Method found = ReflectionUtils.findMethod(type, name, written.toArray(Class<?>[]::new));
        if (found != null || !KotlinDetector.isSuspendingFunction(limited)) {
            return found;
        }
        Class<?> continuation = limited.getParameterTypes()[limited.getParameterCount() - 1];
        return ReflectionUtils.findMethod(
                type, name, plus(written, continuation).toArray(Class<?>[]::new));
    }

    private static List<Class<?>> plus(List<Class<?>> parameters, Class<?> last) {
        List<Class<?>> all = new ArrayList<>(parameters);
        all.add(last);
        return all;
    }

    @Nullable
    Object invoke(@Nullable Object target, @Nullable Object[] arguments, Decision decision) throws Throwable {
        @Nullable Object[] passed = Arrays.copyOf(arguments, method.getParameterCount());
        if (takesDecision) {
            passed[shared] = decision;
        }
        if (KotlinDetector.isSuspendingFunction(method)) {
            passed[passed.length - 1] = arguments[arguments.length - 1];
        }
        return AopUtils.invokeJoinpointUsingReflection(target, method, passed);
    }
}
