package dev.ratelimit.engine;

import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.PolicyDefinition;
import java.util.List;

/**
 * An allowance, with the limits that enforce it worked out.
 *
 * @param plan the plan's name; empty if it is none's
 */
public record EnforcedAllowance(Allowance allowance, List<Limit> limits, String plan) {

    /** Throws {@link IllegalArgumentException} if the policy cannot enforce it. */
    static EnforcedAllowance of(Allowance allowance, PolicyDefinition policy, String plan) {
        return new EnforcedAllowance(allowance, policy.limits(allowance), plan);
    }
}
