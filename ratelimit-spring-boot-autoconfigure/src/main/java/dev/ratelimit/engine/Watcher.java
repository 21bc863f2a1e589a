package dev.ratelimit.engine;

import org.jspecify.annotations.Nullable;

/** Hears what happens under one policy, on the request's path: it must be quick and must not throw. */
@FunctionalInterface
public interface Watcher {

    /** The caller is null when the signal comes before one is known. */
    void on(Signal signal, @Nullable Caller caller);
}
