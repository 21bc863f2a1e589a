package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.policy.Limit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One action on one key's usage of one limit. A store writes its result into the charge, so that a local answer
 * allocates nothing, and a charge that was taken is then its own receipt. Times are in microseconds, on the store's
 * clock.
 */
public class Charge {

    /** The wait of a charge that can never fit. */
    public static final long NEVER = Long.MAX_VALUE;

    /** Who decided. */
    public enum Source {
        /** No store was asked, because the limit is unlimited or another limit had refused already. */
        UNASKED,
        /** The configured store. */
        STORE,
        /** This instance, in place of Redis. */
        LOCAL,
        /** Nobody: Redis is unusable, and the policy fails open or closed. */
        NONE
    }

    private final Action action;
    private final Limit limit;
    private final long amount;
    private LimitState state;
    private long maxWait;
    private boolean callerBlocks;

    boolean fits = true;
    /** Below zero when more than the limit is in use. */
    long remaining = Long.MAX_VALUE;

    long delay;
    long retryIn;
    long at;
    long resetAt;
    Source source = Source.UNASKED;

    /** The store that takes this charge's refunds and debts; null if nobody recorded it. */
    @Nullable
    Store issuer;

    /** Before a settlement or renewal, which earlier charge it is for. Afterwards, what a later one must quote. */
    long stamp;

    public Charge(Action action, Limit limit, LimitState state, long amount) {
        this.action = action;
        this.limit = limit;
        this.state = state;
        this.amount = amount;
    }

    public static boolean allFit(List<? extends Charge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            if (!charges.get(i).fits) {
                return false;
            }
        }
        return true;
    }

    public Action action() {
        return action;
    }

    public Limit limit() {
        return limit;
    }

    public LimitState state() {
        return state;
    }

    public long amount() {
        return amount;
    }

    public long stamp() {
        return stamp;
    }

    /** How much longer its request may wait. */
    public long maxWait() {
        return maxWait;
    }

    public Charge waitAtMost(long micros) {
        maxWait = Math.max(0, micros);
        return this;
    }

    /** Whether its thread is going to wait for the answer, and so may as well fetch it. */
    public boolean callerBlocks() {
        return callerBlocks;
    }

    public void callerBlocks(boolean blocks) {
        callerBlocks = blocks;
    }

    /** Usage that is written afterwards raises a bucket little above its capacity: most of any more has drained. */
    public double highestWrittenLevel() {
        return 1.1 * limit.capacity() * limit.period().micros();
    }

    /** How far ahead the store may book its turn. */
    long maxDelay() {
        return maxWait > 0 && limit.booksTurns() ? maxWait : 0;
    }

    /** Whether it is refused even when nothing has been used. */
    boolean neverFits() {
        return amount > limit.capacity() || (limit.count() == 0 && !limit.isBan());
    }

    /** The highest level of usage at which it fits. */
    public double threshold() {
        return neverFits() ? -1 : CounterState.threshold(limit, amount, maxDelay());
    }

    /** Whether this limit has room. The charge was applied only if all those sent with it fit too. */
    public boolean fits() {
        return fits;
    }

    /** What is left, counting the charge if it fits. */
    public long remaining() {
        return Math.max(0, remaining);
    }

    /** How much of the limit is in use, which may be more than all of it. */
    public long used() {
        return limit.capacity() - remaining;
    }

    /** How long until its booked turn. */
    public long delay() {
        return delay;
    }

    /** How long until a refused charge would fit, or {@link #NEVER}. After the last permit, how long until another. */
    public long retryIn() {
        return retryIn;
    }

    /** When it was decided. */
    public long at() {
        return at;
    }

    public long resetAt() {
        return resetAt;
    }

    public Source source() {
        return source;
    }

    /** Whether it was decided without Redis. */
    public boolean degraded() {
        return source == Source.LOCAL || source == Source.NONE;
    }

    /** False when the policy failed open or closed, or no store was asked. */
    public boolean hasFigures() {
        return source == Source.STORE || source == Source.LOCAL;
    }

    void allow(long remaining, long at, long resetAt, Source source, @Nullable Store issuer) {
        this.fits = true;
        this.remaining = remaining;
        this.delay = 0;
        this.retryIn = 0;
        this.at = at;
        this.resetAt = resetAt;
        this.source = source;
        this.issuer = issuer;
    }

    public void refuse(long remaining, long wait, long at, Source source) {
        allow(remaining, at, wait == NEVER ? at : at + wait, source, null);
        this.fits = false;
        this.retryIn = wait;
    }

    /** Takes the result of a charge that was sent in its place. */
    public void copyResult(Charge other) {
        allow(other.remaining, other.at, other.resetAt, other.source, other.issuer);
        fits = other.fits;
        delay = other.delay;
        retryIn = other.retryIn;
        stamp = other.stamp;
    }

    /** A copy that is safe to keep, since it refers to no request. */
    public Charge copy() {
        Charge copy = new Charge(action, limit, state, amount).waitAtMost(maxWait);
        copy.copyResult(this);
        return copy;
    }

    /** Gives back at most what was charged. Nobody need wait for that. */
    public void refund(long refunded) {
        sendRefund(refunded);
        state.current().forgetRefusal();
    }

    /** The same, for permits that no request has had, whose return changes no cached refusal. */
    void sendRefund(long refunded) {
        var unused = send(Action.SETTLE, -refunded);
    }

    /** Charges more, whether it fits or not. The debt lands in the present window, so it is a charge of its own. */
    public CompletableFuture<Charge> addDebt(long debt) {
        return send(Action.SETTLE, debt);
    }

    /** Keeps a slot alive, and gives the charge to refund or renew from now on. */
    public CompletableFuture<Charge> renew() {
        return send(Action.RENEW, amount);
    }

    private CompletableFuture<Charge> send(Action next, long change) {
        Charge charge = new Charge(next, limit, state, change);
        charge.stamp = next == Action.SETTLE && change > 0 ? 0 : stamp;
        return issuer == null ? completedFuture(charge) : issuer.apply(charge);
    }

    /** Moves to the key's new state, if the one that it had has been removed. */
    void refreshState() {
        state = state.current();
    }
}
