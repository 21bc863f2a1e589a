package dev.ratelimit.engine;

import dev.ratelimit.Usage;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.LimitState;
import dev.ratelimit.store.Ticker;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A charge that knows which policy made it, and for whom. */
public final class PolicyCharge extends Charge {

    private Policy policy;
    private final ClientKey key;
    private final boolean shadow;
    private volatile @Nullable Settlement settlement;

    /** Whether it has paid for work that is done, so that no later refusal gives it back. */
    boolean confirmed;

    PolicyCharge(
            Policy policy, ClientKey key, boolean shadow, Action action, Limit limit, LimitState state, long amount) {
        super(action, limit, state, amount);
        this.policy = policy;
        this.key = key;
        this.shadow = shadow;
    }

    /** The charge that a caller is told about, of these. */
    public static @Nullable PolicyCharge decisive(List<PolicyCharge> charges) {
        PolicyCharge top = null;
        for (int i = 0; i < charges.size(); i++) {
            if (top == null || charges.get(i).outranks(top)) {
                top = charges.get(i);
            }
        }
        return top;
    }

    /** Marks charges that rest on a guess, because a bean that would know has failed. */
    static List<PolicyCharge> guessed(List<PolicyCharge> charges) {
        charges.forEach(charge -> charge.settlement().guessed = true);
        return charges;
    }

    /** Nobody waits for these any longer, so they stop waiting for their turn. */
    public static void abandon(List<PolicyCharge> charges) {
        charges.forEach(charge -> charge.settlement().abandoned.complete(true));
    }

    /** The end of the run of charges, from this position, that one policy made for one key. */
    static int endOfPolicy(List<PolicyCharge> charges, int from) {
        int end = from + 1;
        while (end < charges.size() && charges.get(end).hasSamePolicyAndKey(charges.get(from))) {
            end++;
        }
        return end;
    }

    public Policy policy() {
        return policy;
    }

    ClientKey key() {
        return key;
    }

    boolean isShadow() {
        return shadow;
    }

    /** Whether the caller's answer depends on it. */
    boolean isEnforced() {
        return !shadow && !limit().isUnlimited();
    }

    boolean hasSamePolicyAndKey(PolicyCharge other) {
        return policy.sharesUsageWith(other.policy) && key.equals(other.key);
    }

    /** Whether paying one of them pays the other. */
    boolean isEquivalentTo(PolicyCharge other) {
        return hasSamePolicyAndKey(other) && amount() == other.amount() && limit().equals(other.limit());
    }

    /** Stands in for an equivalent charge of a later stage, whose expressions apply from now on. */
    void standInFor(PolicyCharge later) {
        policy = later.policy;
        if (isProvisional()) {
            settlement().provisional = false;
        }
        if (policy.hasRefundWhen()) {
            settlement().root = later.settlement().root;
        }
    }

    /** The same charge against an address's allowance for passwords, which its other requests cannot use up. */
    PolicyCharge forPassword() {
        if (key.kind() != ClientKey.Kind.ADDRESS || limit().slots() || limit().isUnlimited()) {
            return this;
        }
        Limit apart = limit().countedApart(EffectiveLimits.PASSWORDS);
        PolicyCharge charge =
                new PolicyCharge(policy, key, shadow, action(), apart, state().under(apart.name()), amount());
        charge.waitAtMost(maxWait());
        charge.settlement().guessed = isGuessed();
        charge.settlement().provisional = isProvisional();
        charge.settlement().root = settlement().root;
        return charge;
    }

    /** Whether {@code refund-when} will be evaluated for it. */
    boolean isRefundable() {
        Settlement known = settlement;
        return known != null && known.root != null && isEnforced() && !limit().slots();
    }

    @Nullable
    PendingLimits pendingLimits() {
        Settlement known = settlement;
        return known == null ? null : known.pendingLimits;
    }

    boolean isUnavailable() {
        Settlement known = settlement;
        return known != null && known.unavailable && !shadow;
    }

    /** Whether a caller is told of its figures. */
    public boolean isAnnounced() {
        return hasFigures() && !limit().isMeter() && !isGuessed();
    }

    /** Whether its figures may be wrong. */
    boolean isDoubtful() {
        return (degraded() && !limit().isAdaptive()) || isGuessed();
    }

    Usage usage() {
        boolean meter = limit().isMeter();
        return new Usage(
                limit().periodName(),
                meter ? Long.MAX_VALUE : limit().capacity(),
                hasFigures() ? used() : 0,
                meter ? Long.MAX_VALUE : remaining(),
                Ticker.instant(resetAt()),
                isDoubtful());
    }

    boolean isProvisional() {
        Settlement known = settlement;
        return known != null && known.provisional;
    }

    public boolean isGuessed() {
        Settlement known = settlement;
        return known != null && known.guessed;
    }

    boolean isCountedAlready() {
        Settlement known = settlement;
        return known != null && known.countedAlready;
    }

    /** Whether its refusal may soon turn out wrong, so that the caller should not be sent away for long. */
    boolean isUncertain() {
        Settlement known = settlement;
        return known != null && retryIn() != NEVER && hasFigures() && (known.guessed || known.othersMayRefund());
    }

    /** Made on demand, since most charges never change. */
    synchronized Settlement settlement() {
        if (settlement == null) {
            settlement = new Settlement(this, !shadow);
        }
        return settlement;
    }

    void shortenWait() {
        refuse(remaining(), Math.min(retryIn(), (isGuessed() ? 5 : 1) * RatePeriod.SECOND), at(), source());
    }

    /** The fraction of the limit that is used. */
    public double use() {
        return limit().capacity() == 0 ? 1 : (double) (limit().capacity() - remaining()) / limit().capacity();
    }

    public boolean isAboveSoftLimit() {
        double softLimit = policy.definition().softLimit();
        return softLimit < 1 && fits() && isAnnounced() && use() > softLimit;
    }

    /** Whether this one says more to the caller: it refuses for longer, or it is nearer exhaustion. */
    boolean outranks(PolicyCharge other) {
        if (fits() != other.fits()) {
            return !fits();
        }
        if (hasFigures() != other.hasFigures()) {
            return hasFigures();
        }
        if (!fits()) {
            return retryIn() > other.retryIn();
        }
        if (isAnnounced() != other.isAnnounced()) {
            return isAnnounced();
        }
        if (limit().slots() != other.limit().slots()) {
            return !limit().slots();
        }
        return requestsLeft() != other.requestsLeft()
                ? requestsLeft() < other.requestsLeft()
                : resetAt() > other.resetAt();
    }

    private long requestsLeft() {
        return remaining() / Math.max(1, amount());
    }
}
