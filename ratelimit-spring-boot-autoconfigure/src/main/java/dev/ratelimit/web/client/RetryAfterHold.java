package dev.ratelimit.web.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.policy.Renewal;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.LimitState;
import dev.ratelimit.store.Receipt;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CompletableFuture;

/**
 * The time for which a policy's calls stay back because the other side has asked for that. It is a leaky bucket that drains one permit each
 * millisecond, so its level is the time left, and the store shares it between instances like any other usage.
 */
final class RetryAfterHold {

    /** Several 429s at once ask for about the same time; this is how far they may overshoot it together. */
    private static final Duration SLACK = Duration.ofMillis(10);

    private static final int ATTEMPTS = 3;

    private final Engine engine;
    private final Limit limit;

    RetryAfterHold(Engine engine, Policy policy) {
        this.engine = engine;
        this.limit = Limit.of(
                policy.name() + ":hold",
                Algorithm.LEAKY_BUCKET,
                new Rate(1, RatePeriod.of(RatePeriod.MILLISECOND)),
                RetryAfter.LONGEST.toMillis(),
                Renewal.UTC,
                policy.definition().distribution().with(OnFailure.LOCAL, Consistency.EXACT, 1));
    }

    CompletableFuture<Duration> left(ClientKey key) {
        return apply(Action.PEEK, key, 1, 0)
                .thenApply(peek -> peek.fits() ? Duration.ZERO : Duration.of(peek.retryIn(), ChronoUnit.MICROS));
    }

    private CompletableFuture<Receipt> apply(Action action, ClientKey key, long amount, long maxWait) {
        return engine.store().apply(new Charge(action, limit, state(key), amount, maxWait));
    }

    LimitState state(ClientKey key) {
        return engine.keyStates().get(key).limit(limit.name());
    }

    /** It is refused while the hold lasts. */
    Charge check(ClientKey key) {
        return new Charge(Action.TAKE, limit, state(key), 0);
    }

    /** Makes the hold last at least this long from now. Holds do not add up. */
    CompletableFuture<Void> extendTo(ClientKey key, Duration wanted) {
        return wanted.isZero() ? completedFuture(null) : extendTo(key, wanted, ATTEMPTS);
    }

    private CompletableFuture<Void> extendTo(ClientKey key, Duration wanted, int attempts) {
        return left(key).thenCompose(left -> {
            long missing = wanted.minus(left).toMillis();
            if (missing <= 0) {
                return completedFuture(null);
            }
            // It fits only while the level is still the one just read, which makes this a compare-and-set.
            long maxWait = left.plus(SLACK).toNanos() / 1_000;
            return apply(Action.TAKE, key, missing, maxWait)
                    .thenCompose(taken -> taken.fits() || attempts == 1
                            ? completedFuture(null)
                            : extendTo(key, wanted, attempts - 1));
        });
    }
}
