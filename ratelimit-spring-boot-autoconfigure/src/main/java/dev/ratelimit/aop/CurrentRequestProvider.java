package dev.ratelimit.aop;

import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.security.Identities;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Finds the calling thread's request. Each web stack has one bean of this type. */
@FunctionalInterface
public interface CurrentRequestProvider {

    /** Null outside a request. */
    @Nullable
    CurrentRequest current();

    /** Looks for the web stack's bean at first use, since that bean is made late, or not at all. */
    static CurrentRequestProvider lazy(BeanFactory beans) {
        SingletonSupplier<CurrentRequestProvider> provider = SingletonSupplier.of(
                () -> beans.getBeanProvider(CurrentRequestProvider.class).getIfAvailable(() -> () -> null));
        return () -> provider.obtain().current();
    }

    /** The calling thread's request and user, for expressions. */
    default ExpressionRoot root() {
        CallOrigin origin = CallOrigin.bound();
        if (origin != null) {
            return new ExpressionRoot(origin.request(), origin::identity);
        }
        CurrentRequest request = current();
        return new ExpressionRoot(request, request == null ? Identities::current : request::identity);
    }
}
