package dev.ratelimit.client;

import java.util.function.Function;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;

/**
 * Makes filters that pace the calls of a {@code WebClient} as {@link ClientRateLimiter}'s interceptors do, with the same
 * counts and holds, and without blocking. The bean exists where {@code spring-webflux} does.
 *
 * <p>A call that would have to wait longer than the policy's {@code max-wait} is not sent, and fails with {@link
 * OutgoingCallRefusedException}. An unknown policy is an {@link IllegalArgumentException} at once.
 */
public interface WebClientRateLimiter {

    /** All calls share one allowance: that of the key {@code global}. */
    default ExchangeFilterFunction filter(String policy) {
        return filter(policy, request -> "global");
    }

    /** Each key, such as a host or an account, has its own allowance. Calls with a null or blank key share one. */
    ExchangeFilterFunction filter(String policy, Function<ClientRequest, String> key);
}
