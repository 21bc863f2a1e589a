package dev.ratelimit.engine;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Rate;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What operators have changed in one policy.
 *
 * @param whole applies to the policy's own limits, though not to those that its plans set
 * @param keys apply on top of a caller's plan
 */
public record PolicyOverrides(Change whole, @Nullable Mode mode, Map<KeyDigest, Change> keys) {

    public static final PolicyOverrides NONE = new PolicyOverrides(Change.NONE, null, Map.of());

    /** Null leaves a part as it is. An empty list of rates means unlimited. */
    public record Change(
            @Nullable List<Rate> rates, @Nullable Long concurrency) {

        public static final Change NONE = new Change(null, null);

        public Change and(Change other) {
            return new Change(
                    other.rates != null ? other.rates : rates,
                    other.concurrency != null ? other.concurrency : concurrency);
        }

        public Allowance applyTo(Allowance allowance) {
            Allowance changed = rates == null ? allowance : allowance.overriddenBy(rates);
            return concurrency == null ? changed : changed.withConcurrency(concurrency);
        }
    }
}
