package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.ClientKey;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Charges one policy for a named key, as the bean does. */
final class Charging {
    private Charging() {}

    static Decision acquire(Engine engine, Policy policy, ClientKey key, long cost, Duration maxWait) {
        return engine.acquire(
                policy.request(key, cost, ExpressionRoot.empty(), engine.keyStates()),
                TimeUnit.MICROSECONDS.convert(maxWait));
    }

    static CompletableFuture<Decision> acquireAsync(
            Engine engine, Policy policy, ClientKey key, long cost, Duration maxWait) {
        return engine.acquireAllAsync(
                List.of(policy.request(key, cost, ExpressionRoot.empty(), engine.keyStates())),
                TimeUnit.MICROSECONDS.convert(maxWait),
                null);
    }
}
