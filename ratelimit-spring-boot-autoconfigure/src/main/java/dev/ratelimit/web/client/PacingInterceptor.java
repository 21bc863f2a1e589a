package dev.ratelimit.web.client;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.DecisionEvent;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.UncountedDecision;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Mode;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatus;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;

/** Sends a call when its policy gives it a turn and no hold is in force. */
final class PacingInterceptor implements ClientHttpRequestInterceptor {

    private final PolicyClientRateLimiter limiter;
    private final Engine engine;
    private final Policy policy;
    private final Function<HttpRequest, String> keyOf;
    private final RetryAfterHold hold;

    PacingInterceptor(PolicyClientRateLimiter limiter, Policy policy, Function<HttpRequest, String> keyOf) {
        this.limiter = limiter;
        this.engine = limiter.engine;
        this.policy = policy;
        this.keyOf = keyOf;
        this.hold = new RetryAfterHold(engine, policy.name());
    }

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        if (!engine.enabled() || policy.mode() == Mode.OFF) {
            return execution.execute(request, body);
        }
        ClientKey key =
                Objects.requireNonNullElse(policy.keyNamed(keyOf.apply(request), limiter.ipv6Prefix), ClientKey.GLOBAL);

        Reservation turn = policy.mode() == Mode.SHADOW
                ? engine.acquire(policy, key, 1, policy.definition().maxWait())
                : awaitTurn(key);
        try {
            ClientHttpResponse response = execution.execute(request, body);
            if (response.getStatusCode().isSameCodeAs(HttpStatus.TOO_MANY_REQUESTS)) {
                hold.extendTo(key, RetryAfter.of(response.getHeaders(), System.currentTimeMillis()));
            }
            return turn.awaitsEnd() ? new SlotResponse(response, turn) : response;
        } catch (IOException | RuntimeException | Error failure) {
            turn.release();
            throw failure;
        }
    }

    /** The turn is taken after the hold, so that calls which waited it out together still leave one by one. */
    private Reservation awaitTurn(ClientKey key) throws InterruptedIOException {
        Duration maxWait = policy.definition().maxWait();
        long deadline = System.nanoTime() + maxWait.toNanos();
        Duration held = hold.left(key);
        while (true) {
            if (!held.isZero()) {
                sleepThrough(held, key, deadline);
            }
            Reservation turn = engine.acquire(policy, key, 1, until(deadline));
            if (!turn.allowed()) {
                throw new RateLimitExceededException(turn);
            }
            // A call that went ahead may have met a 429 while this one waited.
            held = maxWait.isZero() ? Duration.ZERO : hold.left(key);
            if (held.isZero()) {
                return turn;
            }
            turn.undo();
        }
    }

    private void sleepThrough(Duration held, ClientKey key, long deadline) throws InterruptedIOException {
        if (held.compareTo(until(deadline)) > 0 || !limiter.sleepers.tryAcquire()) {
            policy.publish(DecisionEvent.REFUSED, key);
            throw new RateLimitExceededException(UncountedDecision.paused(policy.name(), held));
        }
        try {
            TimeUnit.NANOSECONDS.sleep(held.toNanos());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while holding back after a 429");
        } finally {
            limiter.sleepers.release();
        }
    }

    private static Duration until(long deadline) {
        return Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
    }
}
