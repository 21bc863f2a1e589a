package dev.ratelimit.engine;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Names;
import dev.ratelimit.policy.Policy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A policy as it is in force, with its limits worked out ahead. */
public final class Terms {

    private final Policy policy;
    private final List<Limit> limits;
    private final Map<String, List<Limit>> plans = new HashMap<>();

    /** Throws {@link IllegalArgumentException} if the policy cannot enforce its rates. */
    public Terms(Policy policy) {
        this.policy = policy;
        this.limits = policy.limits(policy.rates());
        policy.plans().forEach((name, rates) -> plans.put(Names.uniform(name), policy.limits(rates)));
    }

    public Policy policy() {
        return policy;
    }

    /** An unknown plan gets the policy's own limits. */
    public List<Limit> limits(@Nullable String plan) {
        if (plan == null) {
            return limits;
        }
        List<Limit> spelledAlike = plans.get(plan);
        return spelledAlike != null ? spelledAlike : plans.getOrDefault(Names.uniform(plan), limits);
    }
}
