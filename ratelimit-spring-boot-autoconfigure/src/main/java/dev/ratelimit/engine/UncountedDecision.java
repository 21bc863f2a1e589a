package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** A decision for which nothing was counted, so that there is nothing to settle or release. */
public record UncountedDecision(String policy, long limit, Optional<Duration> retryAfter, Instant resetAt)
        implements Decision {

    /** For a call that the policy does not apply to. */
    public static Decision unlimited(String policy) {
        return new UncountedDecision(policy, Long.MAX_VALUE, Optional.empty(), Instant.now());
    }

    /** For a call during a pause, in which the policy allows nothing. */
    public static Decision paused(String policy, Duration left) {
        return new UncountedDecision(policy, 0, Optional.of(left), Instant.now().plus(left));
    }

    @Override
    public boolean allowed() {
        return retryAfter.isEmpty();
    }

    @Override
    public boolean unavailable() {
        return false;
    }

    @Override
    public long remaining() {
        return limit;
    }

    @Override
    public void settle(long cost) {
        Costs.check(cost);
    }

    @Override
    public void settle(String other, long cost) {
        Costs.check(cost);
    }

    @Override
    public String period() {
        return "";
    }

    @Override
    public boolean degraded() {
        return false;
    }

    @Override
    public void release() {}
}
