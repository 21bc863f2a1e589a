package dev.ratelimit.engine;

import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.PolicyDefinition;
import java.util.List;

/**
 * An allowance, with the limits that enforce it worked out.
 *
 * @param limits none if nothing need be counted
 * @param reservations counts what is reserved under them
 * @param plan the plan's name; empty if it is none's
 */
public record EnforcedAllowance(
        Allowance allowance, List<Limit> limits, Limit reservations, String plan, Certainty certainty) {

    /** Whether these are known to be the caller's limits. If not, it is told no figures, and no long wait. */
    public enum Certainty {
        KNOWN,
        /** A bean has failed that would know the caller's key or plan, or whether the policy applies. */
        BEAN_FAILED,
        /** The policy's provider has yet to answer. */
        NOT_PROVIDED
    }

    /** Throws {@link IllegalArgumentException} if the policy cannot enforce it. */
    static EnforcedAllowance of(Allowance allowance, PolicyDefinition policy, String plan) {
        List<Limit> limits = policy.limits(allowance);
        return new EnforcedAllowance(
                allowance,
                limits,
                Limit.ofReservations(policy.name(), policy.distribution(), limits),
                plan,
                Certainty.KNOWN);
    }

    EnforcedAllowance with(Certainty other) {
        return new EnforcedAllowance(allowance, limits, reservations, plan, other);
    }

    /** The same for an address's passwords, which its other requests cannot use up. */
    EnforcedAllowance forPasswords() {
        List<Limit> apart = limits.stream()
                .map(limit -> limit.slots() ? limit : forPasswords(limit))
                .toList();
        return new EnforcedAllowance(allowance, apart, forPasswords(reservations), plan, certainty);
    }

    static Limit forPasswords(Limit limit) {
        return limit.countedApart("passwords");
    }

    /** Whether a cost can be refused. */
    boolean limitsRate() {
        return limits.stream().anyMatch(limit -> !limit.slots() && !limit.isMeter());
    }

    public boolean isGuessed() {
        return certainty != Certainty.KNOWN;
    }
}
