package dev.ratelimit.aop;

import java.lang.reflect.Method;

/** Reads a method's annotations. */
@FunctionalInterface
public interface MethodLimitsSource {

    /** The limits of a method that is called on a bean of this type. */
    MethodLimits of(Method method, Class<?> type);
}
