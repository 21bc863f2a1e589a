package dev.ratelimit.aop;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.expression.ExpressionRoot;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Finds the {@link Caller} of the calling thread: the one that an adapter has bound, or else its servlet request. */
public final class Callers {

    /** For work that nobody is known to have caused. */
    public static final Caller UNKNOWN = new Caller.Apart(null, null);

    private static final ThreadLocal<Caller> BOUND = new ThreadLocal<>();

    private final SingletonSupplier<ServletRequests> servletRequests;
    private final SingletonSupplier<List<Carrier>> carriers;

    /** The servlet stack's bean. Spring carries its requests across threads, and so does an application's own code. */
    @FunctionalInterface
    public interface ServletRequests {

        /** Null outside a request. */
        @Nullable
        Caller current();
    }

    /** A bean that knows the caller on the threads of another framework. */
    @FunctionalInterface
    public interface Carrier {

        /** Null on any other thread. */
        @Nullable
        Caller current();
    }

    /** Work that may throw. */
    @FunctionalInterface
    public interface Work<E extends Throwable> {
        @Nullable
        Object run() throws E;
    }

    /** It looks for the servlet stack's bean at first use, since that bean is made late, or not at all. */
    public Callers(BeanFactory beans) {
        servletRequests = SingletonSupplier.of(
                () -> beans.getBeanProvider(ServletRequests.class).getIfAvailable(() -> () -> null));
        carriers = SingletonSupplier.of(
                () -> beans.getBeanProvider(Carrier.class).stream().toList());
    }

    public static @Nullable Caller bound() {
        return BOUND.get();
    }

    /** Null leaves the calling thread with none. */
    public static void bind(@Nullable Caller caller) {
        if (caller == null) {
            BOUND.remove();
        } else {
            BOUND.set(caller);
        }
    }

    /** Runs the work with this caller bound. */
    public static <E extends Throwable> @Nullable Object runAs(@Nullable Caller caller, Work<E> work) throws E {
        Caller outer = bound();
        bind(caller);
        try {
            return work.run();
        } finally {
            bind(outer);
        }
    }

    public @Nullable Caller servletRequest() {
        return servletRequests.obtain().current();
    }

    /** Unless the method answers it, a request may only carry the work, as a SockJS post carries a session's message. */
    Caller of(@Nullable Method called) {
        Caller bound = bound();
        Caller request = servletRequest();
        boolean answers = request != null && (bound == null || (called != null && request.isHandledBy(called)));
        Caller found = answers ? request : bound;
        for (int i = 0; found == null && i < carriers.obtain().size(); i++) {
            found = carriers.obtain().get(i).current();
        }
        return requireNonNullElse(found, UNKNOWN);
    }

    /** The calling thread's. */
    public Caller current() {
        return of(null);
    }

    /** The calling thread's request and user, for expressions. */
    public ExpressionRoot root() {
        Caller caller = current();
        return new ExpressionRoot(caller.facts(), caller::identity);
    }
}
