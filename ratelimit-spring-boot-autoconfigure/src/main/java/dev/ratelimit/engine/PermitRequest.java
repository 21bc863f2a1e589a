package dev.ratelimit.engine;

import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.store.KeyState;
import dev.ratelimit.store.KeyStates;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongBinaryOperator;

/**
 * What one call asks of one policy, by the policy's expressions.
 *
 * @param ofPlan what the caller may use, unless the policy's provider or an operator says otherwise
 * @param root what the remaining expressions, {@code priority} and {@code refund-when}, are evaluated on
 */
public record PermitRequest(
        Policy policy,
        ClientKey key,
        KeyState state,
        long cost,
        EnforcedAllowance ofPlan,
        ExpressionRoot root,
        Basis basis) {

    /** How it is known who is calling. */
    public enum Basis {
        /** From the request, or from the method's arguments. */
        CALL,
        /** Code has named the key, so {@code key}, {@code when} and {@code refund-when} do not apply. */
        NAMED,
        /** By a guess before authentication, which a later stage may correct. */
        PROVISIONAL,
        /** By the same guess, for a password that nobody has vouched for. Its address has an allowance for those. */
        PASSWORD
    }

    /**
     * What a call asks of each policy that applies to it. One that is named twice for a key is asked once, at the higher
     * cost.
     *
     * @throws InvalidRequestException unless the basis is a guess, since authentication may yet supply what is missing
     */
    public static List<PermitRequest> of(List<Policy> policies, ExpressionRoot root, Basis basis, KeyStates states) {
        List<PermitRequest> requests = new ArrayList<>(policies.size());
        for (int i = 0; i < policies.size(); i++) {
            try {
                PermitRequest request = policies.get(i).request(root, basis, states);
                if (request != null) {
                    request.addTo(requests, Math::max);
                }
            } catch (InvalidRequestException invalid) {
                if (basis == Basis.CALL) {
                    throw invalid;
                }
            }
        }
        return requests;
    }

    /** Joins any that is there for the same policy and key. */
    void addTo(List<PermitRequest> requests, LongBinaryOperator jointCost) {
        for (int i = 0; i < requests.size(); i++) {
            if (hasSamePolicyAndKey(requests.get(i))) {
                PermitRequest other = requests.get(i);
                requests.set(i, (cost > other.cost ? this : other).withCost(jointCost.applyAsLong(cost, other.cost)));
                return;
            }
        }
        requests.add(this);
    }

    public PermitRequest withCost(long other) {
        return new PermitRequest(policy, key, state, other, ofPlan, root, basis);
    }

    boolean hasSamePolicyAndKey(PermitRequest other) {
        return policy.sharesUsageWith(other.policy) && key.equals(other.key);
    }

    /** Whether paying one of them pays the other. */
    boolean isEquivalentTo(PermitRequest other) {
        return hasSamePolicyAndKey(other)
                && cost == other.cost
                && ofPlan.limits().equals(other.ofPlan.limits())
                && countsApart() == other.countsApart();
    }

    boolean isProvisional() {
        return basis == Basis.PROVISIONAL || basis == Basis.PASSWORD;
    }

    boolean countsApart() {
        return basis == Basis.PASSWORD && key.kind() == ClientKey.Kind.ADDRESS;
    }

    /** Whether {@code refund-when} will be evaluated for it. */
    boolean isRefundable() {
        return basis != Basis.NAMED && policy.hasRefundWhen();
    }

    /** The root leads to the call's {@link Reservation}, which an open hold must not keep from being collected. */
    PermitRequest withoutUnneededRoot() {
        return isRefundable()
                ? this
                : new PermitRequest(policy, key, state, cost, ofPlan, ExpressionRoot.empty(), basis);
    }
}
