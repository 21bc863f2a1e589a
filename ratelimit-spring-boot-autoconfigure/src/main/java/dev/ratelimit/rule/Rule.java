package dev.ratelimit.rule;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.address.Address;
import dev.ratelimit.engine.Caller;
import dev.ratelimit.engine.Claim;
import dev.ratelimit.engine.LivePolicy;
import dev.ratelimit.engine.Signal;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.Keys;
import dev.ratelimit.expression.Purpose;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.OnMissingKey;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.util.ObjectUtils;

/** A policy with the expressions that say whether it applies to a call, to whom, and at what cost. */
public final class Rule {

    private static final Log log = LogFactory.getLog(Rule.class);

    private final LivePolicy policy;
    private final Map<Purpose, Expression> expressions;
    private final Expression key;
    private final @Nullable Expression when;
    private final @Nullable Expression cost;
    private final @Nullable Expression plan;
    private final @Nullable Expression refundWhen;
    private final OnMissingKey onMissingKey;
    private final boolean mayNeedIdentity;
    private final boolean costNeedsCall;
    private final Caller.Kind namedKind;
    private final boolean global;
    private final Set<Expression> warnedOf = ConcurrentHashMap.newKeySet();

    /** The expressions include a key. */
    public Rule(LivePolicy policy, Map<Purpose, Expression> expressions, OnMissingKey onMissingKey) {
        this.policy = policy;
        this.expressions = new EnumMap<>(expressions);
        this.key = requireNonNull(expressions.get(Purpose.KEY));
        this.when = expressions.get(Purpose.WHEN);
        this.cost = expressions.get(Purpose.COST);
        this.plan = expressions.get(Purpose.PLAN);
        this.refundWhen = expressions.get(Purpose.REFUND_WHEN);
        this.onMissingKey = onMissingKey;
        this.mayNeedIdentity = expressions.values().stream().anyMatch(Expression::mayNeedIdentity);
        this.costNeedsCall = cost == null || cost.needsCall();
        this.namedKind = key.is("ip") ? Caller.Kind.ADDRESS : key.is("user") ? Caller.Kind.NAME : Caller.Kind.TEXT;
        this.global = key.is("global");
    }

    /** The same allowance, with some expressions replaced. */
    public Rule with(Map<Purpose, Expression> replacements) {
        Map<Purpose, Expression> merged = new EnumMap<>(expressions);
        merged.putAll(replacements);
        return new Rule(policy, merged, onMissingKey);
    }

    public LivePolicy policy() {
        return policy;
    }

    public Map<Purpose, Expression> expressions() {
        return Collections.unmodifiableMap(expressions);
    }

    /** Whether it must wait for authentication. */
    public boolean mayNeedIdentity() {
        return mayNeedIdentity;
    }

    /** Whether what it charges is a reservation, which a handler may settle. */
    boolean reserves() {
        return cost != null;
    }

    /**
     * What the call asks of this policy, or null if the policy does not apply.
     *
     * @throws InvalidRequestException if the call is to be answered with 400
     */
    @Nullable
    Claim claim(Scope scope) {
        if (mode() == Mode.OFF) {
            return null;
        }
        // Asked first where it can be, so that a call that is exempt needs no key.
        boolean whenNeedsKey = when != null && when.uses("key");
        if (!whenNeedsKey && !applies(scope)) {
            return null;
        }
        Caller caller = orDefault(caller(scope), scope);
        if (caller == null || (whenNeedsKey && !applies(scope))) {
            return null;
        }
        return priced(caller, scope, cost);
    }

    /** The same for a key that code has named; with no {@code amount}, the policy's cost if that needs no call. */
    @Nullable
    Claim claimNamed(@Nullable Caller named, @Nullable Long amount, Scope scope) {
        Caller caller = mode() == Mode.OFF ? null : orDefault(named, scope);
        if (caller == null) {
            return null;
        }
        return amount != null ? claim(caller, amount, scope) : priced(caller, scope, costNeedsCall ? null : cost);
    }

    /** What this caller would ask, under the plan that {@code key} alone leads to. */
    public Claim claim(Caller caller, long amount, Scope scope) {
        scope.resolved(caller);
        Object name = plan == null ? null : ObjectUtils.unwrapOptional(evaluate(plan, scope));
        return policy.claim(caller, name == null ? null : name.toString(), amount);
    }

    /** The caller that code means by this text. Only a policy that counts nothing but addresses takes it for one. */
    public @Nullable Caller callerNamed(@Nullable String text, int ipv6Prefix) {
        if (global) {
            return Caller.EVERYONE;
        }
        if (text == null || text.isBlank()) {
            return null;
        }
        if (namedKind != Caller.Kind.ADDRESS) {
            return Caller.of(namedKind, text);
        }
        Address address = Address.parse(text);
        return Caller.of(Caller.Kind.ADDRESS, address == null ? text : address.client(ipv6Prefix));
    }

    boolean refunds(Claim claim, Scope scope) {
        if (refundWhen == null) {
            return false;
        }
        scope.resolved(claim.caller());
        return Boolean.TRUE.equals(evaluate(refundWhen, scope));
    }

    /** Whether {@code refund-when} is set. */
    boolean mayRefund() {
        return refundWhen != null;
    }

    private boolean applies(Scope scope) {
        return when == null || !Boolean.FALSE.equals(evaluate(when, scope));
    }

    private @Nullable Caller caller(Scope scope) {
        try {
            return Keys.caller(key.evaluate(scope), scope);
        } catch (RuntimeException failure) {
            failed(key, failure);
            return null;
        }
    }

    private @Nullable Caller orDefault(@Nullable Caller found, Scope scope) {
        Caller caller = found;
        if (caller == null) {
            policy.signal(Signal.MISSING_KEY, null);
            String ip = scope.getIp();
            caller = switch (onMissingKey) {
                case IP -> ip == null ? Caller.NOWHERE : Caller.of(Caller.Kind.ADDRESS, ip);
                case SKIP -> null;
                case REJECT -> {
                    reject("The request lacks the key that it is counted by.");
                    yield null;
                }
            };
        }
        if (caller != null) {
            scope.resolved(caller);
        }
        return caller;
    }

    private @Nullable Claim priced(Caller caller, Scope scope, @Nullable Expression price) {
        long amount = price == null ? 1 : Costs.of(evaluate(price, scope));
        if (amount < 0) {
            reject("The request's cost is not a whole number of 0 or more.");
            return null;
        }
        return claim(caller, amount, scope);
    }

    /** A policy in shadow mode turns nobody away, not even for this. */
    private void reject(String reason) {
        if (mode() == Mode.ENFORCE) {
            throw new InvalidRequestException(policy.name(), reason);
        }
    }

    private Mode mode() {
        return policy.terms().policy().mode();
    }

    private @Nullable Object evaluate(Expression expression, Scope scope) {
        try {
            return expression.evaluate(scope);
        } catch (RuntimeException failure) {
            failed(expression, failure);
            return null;
        }
    }

    /** Logs no exception's message, which could quote a caller's key. */
    private void failed(Expression expression, RuntimeException failure) {
        policy.signal(Signal.EXPRESSION_ERROR, null);
        if (warnedOf.add(expression)) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
            String what = cause instanceof SpelEvaluationException spel
                    ? spel.getMessageCode().name()
                    : cause.getClass().getName()
                            + Arrays.stream(cause.getStackTrace())
                                    .findFirst()
                                    .map(at -> " at " + at)
                                    .orElse("");
            log.warn("In rate limit policy '" + policy.name() + "', the expression " + expression + " failed with "
                    + what + ". Further failures are only counted.");
        }
    }
}
