package dev.ratelimit.engine;

import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.PolicyDefinition;
import java.util.List;

/** An allowance, with the limits that enforce it worked out. */
public record EnforcedAllowance(Allowance allowance, List<Limit> limits) {

    /** Throws {@link IllegalArgumentException} if the policy cannot enforce it. */
    static EnforcedAllowance of(Allowance allowance, PolicyDefinition policy) {
        return new EnforcedAllowance(allowance, policy.limits(allowance));
    }
}
