package dev.ratelimit.web.client;

import dev.ratelimit.client.ClientRateLimiter;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.PolicyRegistry;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestInterceptor;

/** The {@link ClientRateLimiter} bean, and what its interceptors share. */
final class PolicyClientRateLimiter implements ClientRateLimiter {

    final Engine engine;

    final int ipv6Prefix;

    /** Bounds the threads that sleep through a hold, as the engine bounds those that wait for a turn. */
    final Semaphore sleepers;

    private final PolicyRegistry policies;

    PolicyClientRateLimiter(Engine engine, PolicyRegistry policies, int ipv6Prefix, int maxWaiters) {
        this.engine = engine;

        this.policies = policies;
        this.ipv6Prefix = ipv6Prefix;
        this.sleepers = new Semaphore(maxWaiters);
    }

    @Override
    public ClientHttpRequestInterceptor interceptor(String policy, Function<HttpRequest, String> key) {
        // With ratelimit.enabled=false no policy has been read.
        return !engine.enabled() && policies.find(policy) == null
                ? (request, body, execution) -> execution.execute(request, body)
                : new PacingInterceptor(this, policies.get(policy), key);
    }
}
