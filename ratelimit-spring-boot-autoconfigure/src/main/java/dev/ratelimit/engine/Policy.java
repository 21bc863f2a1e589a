package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.expression.BeanFailure;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.Address;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.overload.LoadShedder;
import dev.ratelimit.overload.Priority;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.OnMissingKey;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.KeyState;
import dev.ratelimit.store.KeyStates;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    public Policy(
            PolicyDefinition definition,
            Map<ExpressionKind, Expression> expressions,
            OnMissingKey onMissingKey,
            @Nullable ProviderCache provider) {
        this(new Shared(new EffectiveLimits(definition, PolicyOverrides.NONE), provider), expressions, onMissingKey);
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
    public synchronized void override(PolicyOverrides overrides) {
        if (!overrides.equals(shared.limits.overrides())) {
            shared.limits = new EffectiveLimits(definition(), overrides);
            Optional.ofNullable(shared.shedder)
                    .ifPresent(shedder -> shedder.fixLimit(overrides.whole().concurrency()));
        }
    }

    /** Throws {@link IllegalArgumentException} if the definition could not enforce the overrides in force. */
    public EffectiveLimits limitsUnder(PolicyDefinition next) {
        return new EffectiveLimits(next, shared.limits.overrides());
    }

    /** Takes the definition that these limits were made from. Usage stays, since it is kept by name and period. */
    public synchronized void redefine(EffectiveLimits next) {
        shared.configured = new EffectiveLimits(next.definition(), PolicyOverrides.NONE);
        shared.limits = next.overrides().equals(shared.limits.overrides()) ? next : limitsUnder(next.definition());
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
        return cost != null || plan != null || shared.shedder != null;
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
        if (mode() == Mode.OFF) {
            return List.of();
        }
        // The condition comes first where it can, so that a call that is exempt needs no key.
        Object applies = whenNeedsKey ? null : evaluate(when, root, null);
        if (Boolean.FALSE.equals(applies)) {
            return List.of();
        }
        Object found = evaluate(key, root, null);
        if (found instanceof BeanFailure failure && onMissingKey == OnMissingKey.REJECT) {
            return fail(failure);
        }
        ClientKey resolved = orDefault(found instanceof ClientKey given ? given : null, root);
        applies = whenNeedsKey && resolved != null ? evaluate(when, root, resolved) : applies;
        if (resolved == null || Boolean.FALSE.equals(applies)) {
            return List.of();
        }
        List<PolicyCharge> charges = chargesAtCost(Action.TAKE, resolved, root, states);
        return applies instanceof BeanFailure || found instanceof BeanFailure ? PolicyCharge.guessed(charges) : charges;
    }

    /** The charges for a key that code has named, to which {@code key} and {@code when} do not apply. */
    List<PolicyCharge> chargesForNamed(
            Action action, @Nullable ClientKey named, long amount, ExpressionRoot root, KeyStates states) {
        ClientKey resolved = mode() == Mode.OFF ? null : orDefault(named, root);
        if (resolved == null) {
            return List.of();
        }
        return amount == OWN_COST && cost != null && !cost.needsCall()
                ? chargesAtCost(action, resolved, root, states)
                : charges(action, resolved, amount == OWN_COST ? 1 : amount, root, states);
    }

    private List<PolicyCharge> chargesAtCost(Action action, ClientKey resolved, ExpressionRoot root, KeyStates states) {
        Object value = evaluate(cost, root, resolved);
        if (value instanceof BeanFailure failure) {
            return fail(failure);
        }
        long amount = cost == null ? 1 : Costs.of(value);
        return amount < 0
                ? fail(new InvalidRequestException(name(), "The request's cost is not a whole number of 0 or more."))
                : charges(action, resolved, amount, root, states);
    }

    /** The charges for this key and cost, under the key's plan, whatever the policy's mode. */
    List<PolicyCharge> charges(Action action, ClientKey given, long amount, ExpressionRoot root, KeyStates states) {
        ClientKey resolved = states.keyed(given);
        if (shared.shedder != null) {
            return List.of(adaptiveCharge(action, resolved, root, states, shared.shedder));
        }
        KeyState state = states.get(resolved);
        EnforcedAllowance ofPlan =
                shared.callers.ofPlan(this, state, evaluate(plan, root, resolved), plan != null && plan.callsOut());
        return shared.callers.charges(this, action, resolved, state, ofPlan, amount, states);
    }

    /** It keeps nothing for a key, so all callers have one state. */
    private PolicyCharge adaptiveCharge(
            Action action, ClientKey resolved, ExpressionRoot root, KeyStates states, LoadShedder shedder) {
        PolicyCharge charge = limits().charge(this, action, resolved, states.get(ClientKey.GLOBAL), Limit.ADAPTIVE, 1);
        Priority priority = shedder.isShedding()
                ? Priority.of(evaluate(expressions.get(ExpressionKind.PRIORITY), root, resolved))
                : Priority.NORMAL;
        charge.settlement().admission = new Admission(shedder, priority, root.queuedFor());
        return charge;
    }

    /** The plan under which the charge was made; empty if none. */
    String planOf(PolicyCharge charge) {
        return shared.callers.planOf(charge);
    }

    /** Who the request is counted as; null if the policy would skip it. */
    @Nullable
    ClientKey keyOf(ExpressionRoot root) {
        return orDefault(evaluate(key, root, null) instanceof ClientKey found ? found : null, root);
    }

    /** Whether callers can be counted by address: by its key, or for lack of one. */
    boolean countsAddresses() {
        return key.uses("ip") || key.uses("client") || (!global && onMissingKey == OnMissingKey.IP);
    }

    public @Nullable ProviderCache provider() {
        return shared.callers.provider();
    }

    /** Null unless its concurrency is adaptive. */
    public @Nullable LoadShedder shedder() {
        return shared.shedder;
    }

    Limit banLimit() {
        return shared.banLimit;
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
        return Boolean.TRUE.equals(evaluate(refundWhen, root, resolved));
    }

    @Nullable
    ClientKey orDefault(@Nullable ClientKey found, ExpressionRoot root) {
        if (found != null) {
            return found;
        }
        publish(DecisionEvent.MISSING_KEY, null);
        if (onMissingKey == OnMissingKey.REJECT) {
            var unused = fail(new InvalidRequestException(name(), "The request lacks the key that it is counted by."));
        }
        if (onMissingKey != OnMissingKey.IP) {
            return null;
        }
        String ip = root.getIp();
        return ip == null ? ClientKey.NO_ADDRESS : ClientKey.of(ClientKey.Kind.ADDRESS, ip);
    }

    /** A policy in shadow mode turns nobody away, not even for an invalid request. */
    private List<PolicyCharge> fail(RuntimeException failure) {
        if (mode() == Mode.ENFORCE) {
            throw failure;
        }
        return List.of();
    }

    /**
     * The value; null if there is no expression or it throws, unless a bean threw, which gives a {@link BeanFailure}.
     */
    private @Nullable Object evaluate(
            @Nullable Expression expression, ExpressionRoot root, @Nullable ClientKey resolved) {
        if (expression == null) {
            return null;
        }
        try {
            root.useKey(resolved);
            return expression.evaluator().apply(root);
        } catch (RuntimeException failure) {
            publish(DecisionEvent.EXPRESSION_ERROR, null);
            return failure instanceof BeanFailure ? failure : null;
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
        return shared.shedder != null ? shared.shedder.inFlight() : shared.slotsInUse.get();
    }

    void countSlots(int change) {
        shared.slotsInUse.addAndGet(change);
    }

    /** What a policy has in common with its variants from {@link #with}. */
    private static final class Shared {

        volatile EffectiveLimits configured;

        final CallerLimits callers;
        final @Nullable LoadShedder shedder;
        final Limit banLimit;

        final AtomicInteger slotsInUse = new AtomicInteger();
        volatile EffectiveLimits limits;
        volatile @Nullable DecisionListener listener;

        Shared(EffectiveLimits configured, @Nullable ProviderCache provider) {
            this.callers = new CallerLimits(configured.definition().name(), provider);
            this.configured = configured;

            this.banLimit = Limit.ofBans(configured.definition().name());
            this.shedder = configured.definition().adaptive() ? LoadShedder.create() : null;
            this.limits = configured;
        }
    }
}
