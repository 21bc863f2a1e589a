package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.Address;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.OnMissingKey;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.KeyStates;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A policy at run time: its limits in force, and the expressions that say whether it applies to a call, to whom, and at
 * what cost. It turns a call into charges.
 */
public final class Policy {

    /** In place of a cost: the policy's own, if that needs no request, and otherwise 1. */
    static final long OWN_COST = -1;

    private final Shared shared;
    private final Map<ExpressionKind, Expression> expressions;
    private final Expression key;
    private final @Nullable Expression when;
    private final @Nullable Expression cost;
    private final @Nullable Expression plan;
    private final @Nullable Expression refundWhen;
    private final OnMissingKey onMissingKey;
    private final boolean mayNeedIdentity;
    private final boolean whenNeedsKey;
    private final boolean global;

    /** What a key that code names is taken for. */
    private final ClientKey.Kind namedKind;

    /** The expressions include a key. */
    public Policy(PolicyDefinition definition, Map<ExpressionKind, Expression> expressions, OnMissingKey onMissingKey) {
        this(new Shared(new EffectiveLimits(definition, PolicyOverrides.NONE)), expressions, onMissingKey);
    }

    private Policy(Shared shared, Map<ExpressionKind, Expression> expressions, OnMissingKey onMissingKey) {
        this.shared = shared;
        this.expressions = Collections.unmodifiableMap(new EnumMap<>(expressions));
        this.key = requireNonNull(expressions.get(ExpressionKind.KEY));
        this.when = expressions.get(ExpressionKind.WHEN);
        this.cost = expressions.get(ExpressionKind.COST);
        this.plan = expressions.get(ExpressionKind.PLAN);
        this.refundWhen = expressions.get(ExpressionKind.REFUND_WHEN);
        this.onMissingKey = onMissingKey;
        this.mayNeedIdentity = expressions.values().stream().anyMatch(Expression::mayNeedIdentity);
        this.whenNeedsKey = when != null && when.uses("key");
        this.global = key.is("global");
        this.namedKind =
                key.is("ip") ? ClientKey.Kind.ADDRESS : key.is("user") ? ClientKey.Kind.NAME : ClientKey.Kind.TEXT;
    }

    /** The same policy and usage, with the expressions that an annotation replaces. */
    public Policy with(Map<ExpressionKind, Expression> replacements) {
        Map<ExpressionKind, Expression> merged = new EnumMap<>(expressions);
        merged.putAll(replacements);
        return new Policy(shared, merged, onMissingKey);
    }

    public String name() {
        return definition().name();
    }

    public PolicyDefinition definition() {
        return shared.configured.definition();
    }

    /** The limits and mode in force, with operators' overrides. */
    public EffectiveLimits limits() {
        return shared.limits;
    }

    /** The limits and mode as configured, ignoring overrides. */
    public EffectiveLimits configuredLimits() {
        return shared.configured;
    }

    public Mode mode() {
        return shared.limits.mode();
    }

    /** Replaces all earlier overrides, or throws {@link IllegalArgumentException} and replaces nothing. */
    public void override(PolicyOverrides overrides) {
        if (!overrides.equals(shared.limits.overrides())) {
            shared.limits = new EffectiveLimits(definition(), overrides);
        }
    }

    public Map<ExpressionKind, Expression> expressions() {
        return expressions;
    }

    public Expression keyExpression() {
        return key;
    }

    /** Whether it must wait for authentication. */
    public boolean mayNeedIdentity() {
        return mayNeedIdentity;
    }

    /** Whether the user must be known when these are charged: {@code refund-when} is evaluated too late to ask. */
    public static boolean anyNeedsUser(List<Policy> policies) {
        for (int i = 0; i < policies.size(); i++) {
            if (policies.get(i).mayNeedIdentity || policies.get(i).hasRefundWhen()) {
                return true;
            }
        }
        return false;
    }

    boolean hasRefundWhen() {
        return refundWhen != null;
    }

    boolean hasCost() {
        return cost != null;
    }

    /** Whether even a key that code names needs an expression evaluated. */
    boolean hasCostOrPlan() {
        return cost != null || plan != null;
    }

    boolean sharesUsageWith(Policy other) {
        return shared == other.shared;
    }

    /**
     * What a request or an annotated call is to be charged; nothing if the policy does not apply.
     *
     * @throws InvalidRequestException if it is to be answered with 400
     */
    List<PolicyCharge> charges(ExpressionRoot root, KeyStates states) {
        // The condition comes first where it can, so that a call that is exempt needs no key.
        if (mode() == Mode.OFF || (!whenNeedsKey && !applies(root, null))) {
            return List.of();
        }
        ClientKey resolved = orDefault((ClientKey) evaluate(key, root, null), root);
        if (resolved == null || (whenNeedsKey && !applies(root, resolved))) {
            return List.of();
        }
        return charges(Action.TAKE, resolved, costOf(root, resolved), root, states);
    }

    /** The charges for a key that code has named, to which {@code key} and {@code when} do not apply. */
    List<PolicyCharge> chargesForNamed(
            Action action, @Nullable ClientKey named, long amount, ExpressionRoot root, KeyStates states) {
        ClientKey resolved = mode() == Mode.OFF ? null : orDefault(named, root);
        if (resolved == null) {
            return List.of();
        }
        long charged = amount != OWN_COST ? amount : cost == null || cost.needsCall() ? 1 : costOf(root, resolved);
        return charges(action, resolved, charged, root, states);
    }

    private List<PolicyCharge> charges(
            Action action, ClientKey key, long amount, ExpressionRoot root, KeyStates states) {
        if (amount < 0) {
            reject("The request's cost is not a whole number of 0 or more.");
            return List.of();
        }
        return limits().charges(this, action, key, planOf(key, root), amount, states);
    }

    /** The name that the {@code plan} expression gives. */
    public @Nullable String planOf(ClientKey resolved, ExpressionRoot root) {
        return plan == null ? null : Objects.toString(evaluate(plan, root, resolved), null);
    }

    /** The key that code means by this text. Only a policy that counts nothing but addresses takes it for one. */
    public @Nullable ClientKey keyNamed(@Nullable String text, int ipv6Prefix) {
        if (global) {
            return ClientKey.GLOBAL;
        }
        if (text == null || text.isBlank()) {
            return null;
        }
        Address address = namedKind == ClientKey.Kind.ADDRESS ? Address.parse(text) : null;
        return ClientKey.of(namedKind, address == null ? text : address.client(ipv6Prefix));
    }

    /** Whether {@code refund-when} is true. */
    boolean refunds(ClientKey resolved, ExpressionRoot root) {
        return refundWhen != null && Boolean.TRUE.equals(evaluate(refundWhen, root, resolved));
    }

    private boolean applies(ExpressionRoot root, @Nullable ClientKey resolved) {
        return when == null || !Boolean.FALSE.equals(evaluate(when, root, resolved));
    }

    private long costOf(ExpressionRoot root, ClientKey resolved) {
        return cost == null ? 1 : Costs.of(evaluate(cost, root, resolved));
    }

    private @Nullable ClientKey orDefault(@Nullable ClientKey found, ExpressionRoot root) {
        if (found != null) {
            return found;
        }
        publish(DecisionEvent.MISSING_KEY, null);
        if (onMissingKey == OnMissingKey.REJECT) {
            reject("The request lacks the key that it is counted by.");
        }
        if (onMissingKey != OnMissingKey.IP) {
            return null;
        }
        String ip = root.getIp();
        return ip == null ? ClientKey.NO_ADDRESS : ClientKey.of(ClientKey.Kind.ADDRESS, ip);
    }

    /** A policy in shadow mode turns nobody away, not even for an invalid request. */
    private void reject(String reason) {
        if (mode() == Mode.ENFORCE) {
            throw new InvalidRequestException(name(), reason);
        }
    }

    private @Nullable Object evaluate(Expression expression, ExpressionRoot root, @Nullable ClientKey resolved) {
        try {
            root.useKey(resolved);
            return expression.evaluator().apply(root);
        } catch (RuntimeException failure) {
            publish(DecisionEvent.EXPRESSION_ERROR, null);
            return null;
        }
    }

    public void addListener(DecisionListener listener) {
        synchronized (shared) {
            DecisionListener earlier = shared.listener;
            shared.listener = earlier == null
                    ? listener
                    : (event, subject) -> {
                        earlier.on(event, subject);
                        listener.on(event, subject);
                    };
        }
    }

    public void publish(DecisionEvent event, @Nullable ClientKey subject) {
        DecisionListener listener = shared.listener;
        if (listener != null) {
            listener.on(event, subject);
        }
    }

    /** The concurrency slots that this instance holds. */
    public int slotsInUse() {
        return shared.slotsInUse.get();
    }

    void countSlots(int change) {
        shared.slotsInUse.addAndGet(change);
    }

    /** What a policy has in common with its variants from {@link #with}. */
    private static final class Shared {

        final EffectiveLimits configured;

        final AtomicInteger slotsInUse = new AtomicInteger();
        volatile EffectiveLimits limits;
        volatile @Nullable DecisionListener listener;

        Shared(EffectiveLimits configured) {
            this.configured = configured;
            this.limits = configured;
        }
    }
}
