package dev.ratelimit.override;

import static java.util.stream.Collectors.groupingBy;

import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyOverrides;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Puts overrides into force in this instance's policies, those that appear later included. */
final class OverrideEnforcer {

    private static final Log log = LogFactory.getLog(Overrides.class);

    private final PolicyRegistry policies;
    private Map<String, List<PolicyOverride>> byPolicy = Map.of();

    OverrideEnforcer(PolicyRegistry policies) {
        this.policies = policies;
        policies.subscribe(policy -> apply(policy));
    }

    synchronized void enforce(List<PolicyOverride> overrides) {
        byPolicy = overrides.stream().collect(groupingBy(each -> each.target().policy()));
        policies.all().forEach(policy -> apply(policy));
    }

    private synchronized void apply(Policy policy) {
        List<Rate> rates = null;
        Mode mode = null;
        Map<KeyDigest, List<Rate>> callers = new HashMap<>();
        Map<KeyDigest, Long> blocks = new HashMap<>();
        for (PolicyOverride override : byPolicy.getOrDefault(policy.name(), List.of())) {
            KeyDigest key = override.target().key();
            if (override.setting() instanceof OverrideSetting.Limits limits && enforceable(policy, limits, override)) {
                if (key == null) {
                    rates = limits.rates();
                } else {
                    callers.put(key, limits.rates());
                }
            } else if (override.setting() instanceof OverrideSetting.InMode changed) {
                mode = changed.mode();
            } else if (override.setting() instanceof OverrideSetting.Block && key != null) {
                Instant until = override.until();
                blocks.put(key, until == null ? Long.MAX_VALUE : until.toEpochMilli() * RatePeriod.MILLISECOND);
            }
        }
        policy.override(new PolicyOverrides(rates, mode, callers, blocks));
    }

    /** The instance that took the override could enforce it, but this one may have another algorithm or share. */
    private static boolean enforceable(Policy policy, OverrideSetting.Limits limits, PolicyOverride override) {
        try {
            policy.definition().limits(policy.definition().own().withRates(limits.rates()));
            return true;
        } catch (IllegalArgumentException e) {
            log.warn("This instance ignores the limit " + limits.value() + " that overrides " + override.target() + ": "
                    + e.getMessage());
            return false;
        }
    }
}
