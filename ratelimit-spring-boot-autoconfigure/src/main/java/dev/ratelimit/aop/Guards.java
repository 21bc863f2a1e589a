package dev.ratelimit.aop;

import java.lang.reflect.Method;

/** Reads a method's annotations. */
@FunctionalInterface
public interface Guards {

    /** The guard of a method that is called on a bean of this type. */
    Guard of(Method method, Class<?> type);
}
