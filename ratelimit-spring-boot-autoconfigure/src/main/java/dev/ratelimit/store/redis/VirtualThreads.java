package dev.ratelimit.store.redis;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** A virtual thread must stay off a shared socket, since interrupting it there would close that for everybody. */
final class VirtualThreads {

    /** Null before Java 21. */
    private static final @Nullable Method IS_VIRTUAL = ReflectionUtils.findMethod(Thread.class, "isVirtual");

    private VirtualThreads() {}

    static boolean isCurrent() {
        return IS_VIRTUAL != null
                && Boolean.TRUE.equals(ReflectionUtils.invokeMethod(IS_VIRTUAL, Thread.currentThread()));
    }
}
