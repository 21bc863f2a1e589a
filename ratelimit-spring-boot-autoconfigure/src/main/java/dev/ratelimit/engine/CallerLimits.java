package dev.ratelimit.engine;

import dev.ratelimit.expression.BeanFailure;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.KeyState;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.LimitState;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Finds which of a policy's limits a caller has, by its plan or from its provider, and makes the charges for them. */
final class CallerLimits {

    private static final Log log = LogFactory.getLog(CallerLimits.class);

    private final @Nullable ProviderCache provider;
    private final String planStateName;
    private final AtomicBoolean warnedOfPlan = new AtomicBoolean();

    CallerLimits(String policy, @Nullable ProviderCache provider) {
        this.provider = provider;
        this.planStateName = policy + ":plan";
    }

    @Nullable
    ProviderCache provider() {
        return provider;
    }

    /**
     * The allowance of the plan that an expression has named, or failed to.
     *
     * @param remembers whether the expression calls a bean, whose last answer stands while it fails
     * @return null if that bean is failing, and has never named this key's plan
     */
    @Nullable
    EnforcedAllowance ofPlan(Policy policy, KeyState state, @Nullable Object named, boolean remembers) {
        EffectiveLimits limits = policy.limits();
        String name = named == null || named instanceof BeanFailure ? null : named.toString();
        if (name != null && !name.isBlank() && limits.planName(name).isEmpty()) {
            reportUnknownPlan(policy, name);
        }
        if (!remembers) {
            return limits.ofPlan(name);
        }
        KnownPlan known = state.limit(planStateName).part(KnownPlan.class, KnownPlan::new);
        if (!(named instanceof BeanFailure)) {
            known.name = limits.planName(name);
        }
        String last = known.name;
        return last == null ? null : limits.ofPlan(last);
    }

    private void reportUnknownPlan(Policy policy, String named) {
        policy.publish(DecisionEvent.UNKNOWN_PLAN, null);
        if (!warnedOfPlan.get() && !warnedOfPlan.getAndSet(true)) {
            log.warn(
                    "Rate limit policy '" + policy.name() + "' has no plan '" + RefusalDetails.printable(named)
                            + "', so such callers get its own limit. Add the plan, or give null for none. Further cases are only counted.");
        }
    }

    /** Under the provider's answer if there is one, and otherwise under {@code ofPlan}. */
    List<PolicyCharge> charges(
            Policy policy,
            Action action,
            ClientKey key,
            KeyState state,
            @Nullable EnforcedAllowance ofPlan,
            long amount,
            KeyStates states) {
        ProviderCache source = provider;
        // An address is nobody's name, unless the policy counts by nothing else.
        if (source == null
                || (key.kind() == ClientKey.Kind.ADDRESS
                        && !policy.keyExpression().is("ip"))) {
            return under(ofPlan, policy, action, key, state, amount);
        }
        long now = states.now();
        ProviderCache.Entry provided = source.entry(state);
        if (provided.isAnswered()
                && source.refreshIfDue(policy, key, state, provided, now).isDone()) {
            return asProvided(provided, ofPlan, policy, action, key, state, amount);
        }
        PolicyCharge standIn = policy.limits().charge(policy, action, key, state, Limit.UNLIMITED, amount);
        standIn.settlement().pendingLimits = new PendingLimits(
                () -> source.refreshIfDue(policy, key, state, provided, now),
                () -> asProvided(provided, ofPlan, policy, action, key, state, amount));
        return List.of(standIn);
    }

    private static List<PolicyCharge> asProvided(
            ProviderCache.Entry provided,
            @Nullable EnforcedAllowance ofPlan,
            Policy policy,
            Action action,
            ClientKey key,
            KeyState state,
            long amount) {
        if (provided.isAnswered()) {
            EnforcedAllowance own = provided.allowance();
            return under(own != null ? own : ofPlan, policy, action, key, state, amount);
        }
        List<PolicyCharge> charges =
                PolicyCharge.guessed(under(policy.limits().untilProvided(), policy, action, key, state, amount));
        charges.get(0).settlement().unavailable =
                policy.definition().distribution().onFailure() == OnFailure.CLOSED;
        return charges;
    }

    /** With no allowance, the caller's plan is not known. */
    private static List<PolicyCharge> under(
            @Nullable EnforcedAllowance allowance,
            Policy policy,
            Action action,
            ClientKey key,
            KeyState state,
            long amount) {
        EffectiveLimits limits = policy.limits();
        return allowance != null
                ? limits.charges(policy, action, key, state, allowance, amount)
                : PolicyCharge.guessed(limits.charges(policy, action, key, state, limits.ofAnyPlan(), amount));
    }

    /** The plan under which the charge was made; empty if none. */
    String planOf(PolicyCharge charge) {
        EnforcedAllowance provided = provider == null ? null : provider.cached(charge.state());
        return provided != null ? provided.plan() : charge.policy().limits().planWith(charge.limit(), charge.key());
    }

    /** The plan that a bean last named for a key. */
    private static final class KnownPlan implements LimitState.Part {

        volatile @Nullable String name;

        @Override
        public int bytes() {
            return 16;
        }
    }
}
