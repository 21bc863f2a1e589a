package dev.ratelimit.engine;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Names;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.KeyState;
import dev.ratelimit.store.KeyStates;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A policy's limits and mode under one set of overrides, worked out ahead for each plan and key. */
public final class EffectiveLimits {

    private static final Rate NOTHING = new Rate(0, RatePeriod.of(RatePeriod.MINUTE));

    private final PolicyDefinition definition;
    private final PolicyOverrides overrides;
    private final Mode mode;
    private final long maxWait;
    private final List<Limit> limits;
    private final Map<String, List<Limit>> byPlan = new HashMap<>();
    private final Map<KeyDigest, List<Limit>> byKey = new HashMap<>();

    /** A count of zero refuses in every store and under every {@code on-failure}. */
    private final List<Limit> blocked;

    /** Throws {@link IllegalArgumentException} if the policy cannot enforce its rates. */
    EffectiveLimits(PolicyDefinition definition, PolicyOverrides overrides) {
        this.definition = definition;
        this.overrides = overrides;
        this.mode = requireNonNullElse(overrides.mode(), definition.mode());
        this.maxWait = TimeUnit.MICROSECONDS.convert(definition.maxWait());
        this.limits = definition.limits(requireNonNullElse(overrides.rates(), definition.rates()));
        this.blocked = List.of(Limit.of(
                definition.name(),
                Algorithm.SLIDING_WINDOW,
                NOTHING,
                0,
                definition.zone(),
                DistributionOptions.DEFAULT));
        definition.plans().forEach((name, rates) -> byPlan.put(Names.uniform(name), definition.limits(rates)));
        overrides.keys().forEach((key, rates) -> byKey.put(key, definition.limits(rates)));
    }

    PolicyDefinition definition() {
        return definition;
    }

    PolicyOverrides overrides() {
        return overrides;
    }

    public Mode mode() {
        return mode;
    }

    /** An unknown plan gets the policy's own limits. */
    public List<Limit> ofPlan(@Nullable String plan) {
        if (plan == null) {
            return limits;
        }
        List<Limit> spelledAlike = byPlan.get(plan);
        return spelledAlike != null ? spelledAlike : byPlan.getOrDefault(Names.uniform(plan), limits);
    }

    /** Every limit that may have counted this key's usage, under any plan. */
    Stream<Limit> allOf(ClientKey key) {
        return Stream.concat(Stream.of(limits, byKey.getOrDefault(key.digest(), limits)), byPlan.values().stream())
                .flatMap(List::stream);
    }

    public boolean blocks(ClientKey key) {
        return !overrides.blocks().isEmpty() && overrides.blocks().containsKey(key.digest());
    }

    /** When the key's block ends, or {@link Charge#NEVER} if it does not, or there is none. */
    long endOfBlock(ClientKey key) {
        return overrides.blocks().isEmpty()
                ? Charge.NEVER
                : overrides.blocks().getOrDefault(key.digest(), Charge.NEVER);
    }

    /** A charge for each of the key's limits. An unlimited plan has one too, so that its calls are reported. */
    List<PolicyCharge> charges(
            Policy policy, Action action, ClientKey key, @Nullable String plan, long cost, KeyStates states) {
        KeyState state = states.get(key);
        List<Limit> own = blocks(state.key())
                ? blocked
                : byKey.isEmpty() ? null : byKey.get(state.key().digest());
        List<Limit> applying = own != null ? own : ofPlan(plan);
        if (applying.size() <= 1) {
            return List.of(
                    charge(policy, action, key, state, applying.isEmpty() ? Limit.UNLIMITED : applying.get(0), cost));
        }
        List<PolicyCharge> charges = new ArrayList<>(applying.size());
        for (Limit limit : applying) {
            charges.add(charge(policy, action, key, state, limit, cost));
        }
        return charges;
    }

    private PolicyCharge charge(Policy policy, Action action, ClientKey key, KeyState state, Limit limit, long cost) {
        PolicyCharge charge = new PolicyCharge(
                policy, key, mode == Mode.SHADOW, action, limit, state.limit(limit.name()), limit.slots() ? 1 : cost);
        charge.waitAtMost(maxWait);
        return charge;
    }
}
