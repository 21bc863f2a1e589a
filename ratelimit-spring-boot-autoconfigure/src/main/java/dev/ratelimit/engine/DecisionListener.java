package dev.ratelimit.engine;

import dev.ratelimit.key.ClientKey;
import org.jspecify.annotations.Nullable;

/** Hears what happens under one policy, on the request's path: it must be quick and must not throw. */
@FunctionalInterface
public interface DecisionListener {

    /** The key is null for an event that comes before one is known. */
    void on(DecisionEvent event, @Nullable ClientKey key);
}
