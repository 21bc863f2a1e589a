package dev.ratelimit.web.client;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Caller;
import dev.ratelimit.engine.Claim;
import dev.ratelimit.engine.Signal;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.rule.Rule;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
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

    private final Pacing pacing;
    private final Rule rule;
    private final Function<HttpRequest, String> key;
    private final Hold hold;

    PacingInterceptor(Pacing pacing, Rule rule, Function<HttpRequest, String> key) {
        this.pacing = pacing;
        this.rule = rule;
        this.key = key;
        this.hold = new Hold(pacing.store, rule.policy().name());
    }

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        if (!pacing.engine.enabled() || rule.policy().terms().policy().mode() == Mode.OFF) {
            return execution.execute(request, body);
        }
        Caller caller =
                Objects.requireNonNullElse(rule.callerNamed(key.apply(request), pacing.ipv6Prefix), Caller.EVERYONE);
        Claim claim = rule.claim(caller, 1, new Scope(null, () -> null));
        Verdict turn = claim.policy().mode() == Mode.SHADOW ? pacing.engine.decide(List.of(claim)) : awaitTurn(claim);
        try {
            ClientHttpResponse response = execution.execute(request, body);
            if (response.getStatusCode().isSameCodeAs(HttpStatus.TOO_MANY_REQUESTS)) {
                hold.extendTo(caller.key(), RetryAfter.of(response.getHeaders(), System.currentTimeMillis()));
            }
            return claim.policy().concurrency() == null ? response : new SlotResponse(response, turn);
        } catch (IOException | RuntimeException | Error failure) {
            turn.release();
            throw failure;
        }
    }

    /** The turn is taken after the hold, so that calls which waited it out together still leave one by one. */
    private Verdict awaitTurn(Claim claim) throws InterruptedIOException {
        long deadline = System.nanoTime() + claim.policy().maxWait().toNanos();
        Duration held = hold.left(claim.caller().key());
        while (true) {
            if (!held.isZero()) {
                sleepThrough(held, claim, deadline);
            }
            Verdict turn = pacing.engine.decide(List.of(waitingUntil(deadline, claim)));
            if (!turn.allowed()) {
                throw new RateLimitExceededException(turn);
            }
            // A call that went ahead may have met a 429 while this one waited.
            held = claim.policy().maxWait().isZero()
                    ? Duration.ZERO
                    : hold.left(claim.caller().key());
            if (held.isZero()) {
                return turn;
            }
            turn.giveBack();
        }
    }

    private void sleepThrough(Duration held, Claim claim, long deadline) throws InterruptedIOException {
        if (held.compareTo(until(deadline)) > 0 || !pacing.sleepers.tryAcquire()) {
            claim.live().signal(Signal.REFUSED, claim.caller());
            throw new RateLimitExceededException(
                    new HeldBack(claim.policy().name(), held, Instant.now().plus(held)));
        }
        try {
            TimeUnit.NANOSECONDS.sleep(held.toNanos());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while holding back after a 429");
        } finally {
            pacing.sleepers.release();
        }
    }

    /** The claim with what is left of its {@code max-wait}. */
    private static Claim waitingUntil(long deadline, Claim claim) {
        Policy shortened = claim.policy().with(claim.policy().mode(), until(deadline));
        return new Claim(claim.live(), shortened, claim.limits(), claim.caller(), claim.cost());
    }

    private static Duration until(long deadline) {
        return Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
    }
}
