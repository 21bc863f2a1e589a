package dev.ratelimit.web.client;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.policy.Renewal;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.LimitState;
import java.time.Duration;
import java.time.temporal.ChronoUnit;

/**
 * The time for which a policy's calls stay back after a 429. It is a leaky bucket that drains one permit each
 * millisecond, so its level is the time left, and the store shares it between instances like any other usage.
 */
final class RetryAfterHold {

    /** Several 429s at once ask for about the same time; this is how far they may overshoot it together. */
    private static final Duration SLACK = Duration.ofMillis(10);

    private static final int ATTEMPTS = 3;

    private final Engine engine;
    private final Limit limit;

    RetryAfterHold(Engine engine, String policy) {
        this.engine = engine;
        this.limit = Limit.of(
                policy + ":hold",
                Algorithm.LEAKY_BUCKET,
                new Rate(1, RatePeriod.of(RatePeriod.MILLISECOND)),
                RetryAfter.LONGEST.toMillis(),
                Renewal.UTC,
                DistributionOptions.DEFAULT);
    }

    Duration left(ClientKey key) {
        Charge peek = apply(Action.PEEK, key, 1, 0);
        return peek.fits() ? Duration.ZERO : Duration.of(peek.retryIn(), ChronoUnit.MICROS);
    }

    private Charge apply(Action action, ClientKey key, long amount, long maxWait) {
        LimitState state = engine.keyStates().get(key).limit(limit.name());
        return engine.store()
                .apply(new Charge(action, limit, state, amount).waitAtMost(maxWait))
                .join();
    }

    /** Makes the hold last at least this long from now. Holds do not add up. */
    void extendTo(ClientKey key, Duration wanted) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Duration left = left(key);
            long missing = wanted.minus(left).toMillis();
            // It fits only while the level is still the one just read, which makes this a compare-and-set.
            long maxWait = left.plus(SLACK).toNanos() / 1_000;
            if (missing <= 0 || apply(Action.TAKE, key, missing, maxWait).fits()) {
                return;
            }
        }
    }
}
