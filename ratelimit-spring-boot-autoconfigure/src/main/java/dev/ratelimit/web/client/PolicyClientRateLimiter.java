package dev.ratelimit.web.client;

import dev.ratelimit.client.ClientRateLimiter;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestInterceptor;

/** The {@link ClientRateLimiter} bean. */
final class PolicyClientRateLimiter implements ClientRateLimiter {

    private final Pacers pacers;
    private final BlockingWaiter waiter;

    PolicyClientRateLimiter(Pacers pacers, int maxWaiters) {
        this.pacers = pacers;
        this.waiter = new BlockingWaiter(pacers.engine(), new Semaphore(maxWaiters));
    }

    @Override
    public ClientHttpRequestInterceptor interceptor(String policy, Function<HttpRequest, String> key) {
        Pacer pacer = pacers.of(policy);
        return pacer == null
                ? (request, body, execution) -> execution.execute(request, body)
                : new PacingInterceptor(pacer, waiter, key);
    }
}
