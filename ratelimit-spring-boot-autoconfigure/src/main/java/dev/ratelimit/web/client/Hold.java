package dev.ratelimit.web.client;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.Sharing;
import dev.ratelimit.policy.Span;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Key;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Store;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;

/**
 * The time for which a policy's calls stay back after a 429. It is a leaky bucket that drains one permit each
 * millisecond, so its level is the time left, and the store shares it between instances like any other usage.
 */
final class Hold {

    /** Several 429s at once ask for about the same time; this is how far they may overshoot it together. */
    private static final Duration SLACK = Duration.ofMillis(10);

    private static final int ATTEMPTS = 3;

    private final Store store;
    private final Limit limit;

    Hold(Store store, String policy) {
        this.store = store;
        this.limit = Limit.of(
                policy + ":hold",
                Algorithm.LEAKY_BUCKET,
                new Rate(1, Span.of(Span.MILLISECOND)),
                RetryAfter.LONGEST.toMillis(),
                ZoneOffset.UTC,
                Sharing.DEFAULT);
    }

    Duration left(Key key) {
        Outcome outcome = store.apply(Charge.of(Action.PEEK, limit, key, 1)).join();
        return outcome.fits() ? Duration.ZERO : Duration.of(outcome.retryIn(), ChronoUnit.MICROS);
    }

    /** Makes it last at least this long from now. Holds do not add up. */
    void extendTo(Key key, Duration wanted) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Duration left = left(key);
            long missing = wanted.minus(left).toMillis();
            // It fits only while the level is still the one just read, which makes this a compare-and-set.
            long patience = left.plus(SLACK).toNanos() / 1_000;
            if (missing <= 0
                    || store.apply(new Charge(Action.TAKE, limit, key, missing, patience, 0))
                            .join()
                            .fits()) {
                return;
            }
        }
    }
}
