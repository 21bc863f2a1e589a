package dev.ratelimit.aop;

import java.lang.reflect.Method;
import java.util.List;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;

/** A method as its author wrote it. Kotlin compiles a {@code suspend} method with another parameter and result. */
public final class Signatures {

    private Signatures() {}

    /** The parameters' types, without the hidden continuation. */
    public static List<Class<?>> parameters(Method method) {
        List<Class<?>> all = List.of(method.getParameterTypes());
        return KotlinDetector.isSuspendingFunction(method) ? all.subList(0, all.size() - 1) : all;
    }

    static Class<?> result(Method method) {
        return KotlinDetector.isSuspendingFunction(method)
                ? new MethodParameter(method, -1).getParameterType()
                : method.getReturnType();
    }
}
