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
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.OnMissingKey;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.store.KeyState;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.LimitState;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * A policy at run time: the expressions that say whether it applies to a call, to whom, and at what cost. It turns a
 * call into a {@link PermitRequest}.
 */
public final class Policy {

    /** In place of a cost: the policy's own, if that needs no request, and otherwise 1. */
    static final long OWN_COST = -1;

    private static final Log log = LogFactory.getLog(Policy.class);

    private final PolicyState state;
    private final Map<ExpressionKind, Expression> expressions;
    private final Expression key;
    private final @Nullable Expression when;
    private final @Nullable Expression cost;
    private final @Nullable Expression plan;
    private final @Nullable Expression refundWhen;
    private final OnMissingKey onMissingKey;

    /** In place of its {@code max-wait}, for one method. */
    private final @Nullable Duration ownWait;

    private final boolean mayNeedIdentity;
    private final boolean whenNeedsKey;
    private final boolean global;
    private final AtomicBoolean warnedOfKey = new AtomicBoolean();

    /** What a key that code names is taken for. */
    private final ClientKey.Kind namedKind;

    /** The expressions include a key. */
    public Policy(
            PolicyDefinition definition,
            Map<ExpressionKind, Expression> expressions,
            OnMissingKey onMissingKey,
            @Nullable ProviderSettings provider) {
        this(new PolicyState(definition, provider), expressions, onMissingKey, null);
    }

    private Policy(
            PolicyState state,
            Map<ExpressionKind, Expression> expressions,
            OnMissingKey onMissingKey,
            @Nullable Duration ownWait) {
        this.state = state;
        this.ownWait = ownWait;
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
        return new Policy(state, merged, onMissingKey, ownWait);
    }

    /** The same policy and usage, with another {@code max-wait}. */
    public Policy waitingFor(Duration longest) {
        return new Policy(state, expressions, onMissingKey, longest);
    }

    /** In microseconds. */
    long maxWait() {
        return ownWait == null ? state.limits().maxWait() : TimeUnit.MICROSECONDS.convert(ownWait);
    }

    public PolicyState state() {
        return state;
    }

    public String name() {
        return definition().name();
    }

    public PolicyDefinition definition() {
        return state.limits().definition();
    }

    public Mode mode() {
        return state.limits().mode();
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

    public static boolean anyNeedsIdentity(List<Policy> policies) {
        for (int i = 0; i < policies.size(); i++) {
            if (policies.get(i).mayNeedIdentity) {
                return true;
            }
        }
        return false;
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

    /** Whether any instance may count some of its usage as only reserved. */
    boolean mayHaveReservations() {
        return hasRefundWhen() || state().isSettledByCode() || actsOnSettledUsage();
    }

    /** Whether settled usage can bring a ban or a warning. */
    boolean actsOnSettledUsage() {
        return definition().softLimit() < 1 || !definition().bans().isEmpty();
    }

    boolean hasCost() {
        return cost != null;
    }

    /** Whether even a key that code names needs an expression evaluated. */
    boolean hasCostOrPlan() {
        return cost != null || plan != null || state.shedder() != null;
    }

    boolean sharesUsageWith(Policy other) {
        return state == other.state;
    }

    /**
     * What a request or an annotated call asks of it; null if the policy does not apply.
     *
     * @throws InvalidRequestException if it is to be answered with 400
     */
    @Nullable
    PermitRequest request(ExpressionRoot root, PermitRequest.Basis basis, KeyStates states) {
        if (mode() == Mode.OFF) {
            return null;
        }
        // The condition comes first where it can, so that a call that is exempt needs no key.
        Object applies = whenNeedsKey ? null : evaluate(when, root, null);
        if (Boolean.FALSE.equals(applies)) {
            return null;
        }
        Object found = evaluate(key, root, null);
        if (found instanceof BeanFailure failure && onMissingKey == OnMissingKey.REJECT) {
            failIfEnforced(failure);
        }
        if (found == null
                && basis == PermitRequest.Basis.CALL
                && isKeyedByApplication()
                && !warnedOfKey.getAndSet(true)) {
            log.warn("The key " + key + " of rate limit policy '" + name() + "' was null after all filters, so"
                    + " on-missing-key applies. Further cases are only counted.");
        }
        ClientKey caller = orDefault(found instanceof ClientKey given ? given : null, root);
        applies = whenNeedsKey && caller != null ? evaluate(when, root, caller) : applies;
        if (caller == null || Boolean.FALSE.equals(applies)) {
            return null;
        }
        long amount = costOf(caller, root);
        boolean guessed = applies instanceof BeanFailure || found instanceof BeanFailure;
        return amount < 0 ? null : request(caller, amount, root, basis, guessed, states);
    }

    /** The same for a key that code has named. */
    @Nullable
    public PermitRequest requestForNamed(@Nullable ClientKey named, long given, ExpressionRoot root, KeyStates states) {
        ClientKey caller = mode() == Mode.OFF ? null : orDefault(named, root);
        if (caller == null) {
            return null;
        }
        long amount = given != OWN_COST ? given : cost == null || cost.needsCall() ? 1 : costOf(caller, root);
        return amount < 0 ? null : request(caller, amount, root, states);
    }

    /** For this key and cost, under the key's plan, whatever the policy's mode. */
    public PermitRequest request(ClientKey caller, long amount, ExpressionRoot root, KeyStates states) {
        return request(caller, amount, root, PermitRequest.Basis.NAMED, false, states);
    }

    private PermitRequest request(
            ClientKey given,
            long amount,
            ExpressionRoot root,
            PermitRequest.Basis basis,
            boolean guessed,
            KeyStates states) {
        ClientKey caller = states.keyed(given);
        // Adaptive concurrency keeps nothing for a key, so all its callers have one state.
        KeyState ofKey = states.get(state.shedder() != null ? ClientKey.GLOBAL : caller);
        EnforcedAllowance ofPlan =
                plan == null ? state.limits().ofPlan(null) : allowanceOfPlan(plan, caller, ofKey, root);
        return new PermitRequest(
                this,
                caller,
                ofKey,
                amount,
                guessed ? ofPlan.with(EnforcedAllowance.Certainty.BEAN_FAILED) : ofPlan,
                root,
                basis);
    }

    /** Negative if there is none, and the policy is in shadow mode. A price of tokens is rounded up. */
    public long costOf(ClientKey caller, ExpressionRoot root) {
        Object value = evaluate(cost, root, caller);
        long amount = cost == null
                ? root.defaultCost()
                : Costs.of(
                        root.isModelCall() && value instanceof Number price ? Math.ceil(price.doubleValue()) : value);
        if (amount < 0) {
            failIfEnforced(
                    value instanceof BeanFailure failure
                            ? failure
                            : new InvalidRequestException(
                                    name(), "The request's cost is not a whole number of 0 or more."));
        }
        return amount;
    }

    /** Where the expression calls a bean, that bean's last answer for the key stands while it fails. */
    private EnforcedAllowance allowanceOfPlan(
            Expression expression, ClientKey caller, KeyState ofKey, ExpressionRoot root) {
        EffectiveLimits limits = state.limits();
        Object value = evaluate(expression, root, caller);
        String named = value == null || value instanceof BeanFailure ? null : value.toString();
        if (named != null && !named.isBlank() && limits.planName(named).isEmpty()) {
            reportUnknownPlan(named);
        }
        if (!expression.callsOut()) {
            return limits.ofPlan(named);
        }
        KnownPlan known = ofKey.limit(state.planStateName).part(KnownPlan.class, KnownPlan::new);
        if (!(value instanceof BeanFailure)) {
            known.name = limits.planName(named);
        }
        String last = known.name;
        return last == null ? limits.ofAnyPlan() : limits.ofPlan(last);
    }

    private void reportUnknownPlan(String named) {
        if (state.publishFirst(DecisionEvent.UNKNOWN_PLAN)) {
            log.warn(
                    "Rate limit policy '" + name() + "' has no plan '" + RefusalDetails.printable(named)
                            + "', so such callers get its own limit. Add the plan, or give null for none. Further cases are only counted.");
        }
    }

    /** Whether adaptive concurrency turns the request away. */
    boolean sheds(PermitRequest request) {
        LoadShedder shedder = state.shedder();
        if (shedder == null) {
            return false;
        }
        Priority priority = shedder.isShedding()
                ? Priority.of(evaluate(expressions.get(ExpressionKind.PRIORITY), request.root(), request.key()))
                : Priority.NORMAL;
        return !shedder.admits(
                request.key().hashCode(), priority, request.root().queuedFor());
    }

    /** Whether {@code refund-when} is true. */
    boolean refunds(PermitRequest request) {
        return Boolean.TRUE.equals(evaluate(refundWhen, request.root(), request.key()));
    }

    /** Whether its key comes from the application's own code, and that has none for this request yet. */
    public boolean lacksApplicationsKey(ExpressionRoot root) {
        return isKeyedByApplication() && !(evaluate(key, root, null) instanceof ClientKey);
    }

    private boolean isKeyedByApplication() {
        return key.callsOut() || key.uses("request");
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

    /** The keys that text from code or an operator can stand for: a user's name, and a request's own key. */
    public List<ClientKey> meaningsOf(ClientKey named) {
        return named.kind() == ClientKey.Kind.TEXT && !named.isApart() && key.mixesUserAndRequest()
                ? List.of(named, named.apart())
                : List.of(named);
    }

    @Nullable
    ClientKey orDefault(@Nullable ClientKey found, ExpressionRoot root) {
        if (found != null) {
            return found;
        }
        state.publish(DecisionEvent.MISSING_KEY, null);
        if (onMissingKey == OnMissingKey.REJECT) {
            failIfEnforced(new InvalidRequestException(name(), "The request lacks the key that it is counted by."));
        }
        if (onMissingKey != OnMissingKey.IP) {
            return null;
        }
        String ip = root.getIp();
        return ip == null ? ClientKey.NO_ADDRESS : ClientKey.of(ClientKey.Kind.ADDRESS, ip);
    }

    /** A policy in shadow mode turns nobody away, not even for an invalid request. */
    private void failIfEnforced(RuntimeException failure) {
        if (mode() == Mode.ENFORCE) {
            throw failure;
        }
    }

    /** The value; null if there is no expression or it throws, unless a bean threw, which gives a {@link BeanFailure}. */
    private @Nullable Object evaluate(
            @Nullable Expression expression, ExpressionRoot root, @Nullable ClientKey caller) {
        if (expression == null) {
            return null;
        }
        try {
            root.useKey(caller);
            return expression.evaluator().apply(root);
        } catch (RuntimeException failure) {
            state.publish(DecisionEvent.EXPRESSION_ERROR, null);
            return failure instanceof BeanFailure ? failure : null;
        }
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
