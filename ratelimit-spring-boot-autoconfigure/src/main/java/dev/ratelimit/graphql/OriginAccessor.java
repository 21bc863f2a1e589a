package dev.ratelimit.graphql;

import dev.ratelimit.aop.CallOrigin;
import io.micrometer.context.ThreadLocalAccessor;
import org.jspecify.annotations.Nullable;

/** Lets Spring for GraphQL bind the caller to whichever thread fetches a field. */
final class OriginAccessor implements ThreadLocalAccessor<CallOrigin> {

    @Override
    public Object key() {
        return CallOrigin.class;
    }

    @Override
    public @Nullable CallOrigin getValue() {
        return CallOrigin.bound();
    }

    @Override
    public void setValue(CallOrigin origin) {
        CallOrigin.bind(origin);
    }

    @Override
    public void setValue() {
        CallOrigin.bind(null);
    }
}
