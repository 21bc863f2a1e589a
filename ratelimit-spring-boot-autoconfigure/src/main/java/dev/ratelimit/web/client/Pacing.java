package dev.ratelimit.web.client;

import dev.ratelimit.client.ClientRateLimiter;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.rule.Rules;
import dev.ratelimit.store.Store;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestInterceptor;

/** The {@link ClientRateLimiter} bean, and what its interceptors share. */
public final class Pacing implements ClientRateLimiter {

    final Engine engine;
    final Store store;
    final int ipv6Prefix;

    /** Bounds the threads that sleep through a hold, as the engine bounds those that wait for a turn. */
    final Semaphore sleepers;

    private final Rules rules;

    public Pacing(Engine engine, Store store, Rules rules, int ipv6Prefix, int maxWaiters) {
        this.engine = engine;
        this.store = store;
        this.rules = rules;
        this.ipv6Prefix = ipv6Prefix;
        this.sleepers = new Semaphore(maxWaiters);
    }

    @Override
    public ClientHttpRequestInterceptor interceptor(String policy, Function<HttpRequest, String> key) {
        // With ratelimit.enabled=false no policy has been read.
        return !engine.enabled() && rules.find(policy) == null
                ? (request, body, execution) -> execution.execute(request, body)
                : new PacingInterceptor(this, rules.get(policy), key);
    }
}
