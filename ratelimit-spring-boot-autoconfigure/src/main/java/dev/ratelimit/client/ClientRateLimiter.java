package dev.ratelimit.client;

import java.util.function.Function;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestInterceptor;

/**
 * Makes interceptors that pace the calls of a {@code RestClient} or {@code RestTemplate} by a named policy, across all
 * instances. After a 429, which the caller gets as usual, they hold back for its {@code Retry-After}.
 *
 * <p>A call waits at most the policy's {@code max-wait}. One that would have to wait longer is not sent, and throws
 * {@link OutgoingCallRefusedException}. An unknown policy is an {@link IllegalArgumentException} at once.
 */
public interface ClientRateLimiter {

    /** All calls share one allowance: that of the key {@code global}. */
    default ClientHttpRequestInterceptor interceptor(String policy) {
        return interceptor(policy, request -> "global");
    }

    /** Each key, such as a host or an account, has its own allowance. Calls with a null or blank key share one. */
    ClientHttpRequestInterceptor interceptor(String policy, Function<HttpRequest, String> key);
}
