package dev.ratelimit.aop;

import dev.ratelimit.Decision;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Lets a broker's integration have the limited calls on one consumer's thread wait, where they would be refused. */
public final class ConsumerThread {

    private static final ThreadLocal<@Nullable Predicate<Decision>> WAIT = new ThreadLocal<>();

    private ConsumerThread() {}

    /** From now on this thread's refusals go to the wait, which holds the thread and tells whether to ask again. */
    public static void waitWith(Predicate<Decision> wait) {
        WAIT.set(wait);
    }

    /** The consumer has stopped, and its thread may be given other work. */
    public static void release() {
        WAIT.remove();
    }

    static boolean mayWait() {
        return WAIT.get() != null;
    }

    /** False if the refusal stands. */
    public static boolean waitsOut(Decision refusal) {
        Predicate<Decision> wait = WAIT.get();
        return wait != null && wait.test(refusal);
    }
}
