package dev.ratelimit.web.client;

import dev.ratelimit.client.WebClientRateLimiter;
import dev.ratelimit.engine.Engine;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;

/** The {@link WebClientRateLimiter} bean. */
final class PolicyWebClientRateLimiter implements WebClientRateLimiter {

    private final Pacers pacers;
    private final Semaphore sleepers = new Semaphore(Engine.MAX_ASYNC_WAITERS);

    PolicyWebClientRateLimiter(Pacers pacers) {
        this.pacers = pacers;
    }

    @Override
    public ExchangeFilterFunction filter(String policy, Function<ClientRequest, String> key) {
        Pacer pacer = pacers.of(policy);
        return pacer == null
                ? (request, next) -> next.exchange(request)
                : new PacingFilter(pacer, () -> new ScheduledWaiter(pacers.engine(), sleepers, pacer.mayBlock()), key);
    }
}
