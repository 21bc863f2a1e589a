package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;

/**
 * One thing to do to one account.
 *
 * @param patience how many microseconds ahead a bucket may book a turn
 * @param stamp which earlier charge to settle or renew
 */
public record Charge(Action action, Limit limit, Key key, long amount, long patience, long stamp) {

    public static Charge of(Action action, Limit limit, Key key, long amount) {
        return new Charge(action, limit, key, amount, 0, 0);
    }

    public Account account() {
        return new Account(limit.name(), key.high(), key.low());
    }

    /** Whether it is refused even when nothing has been used. */
    boolean neverFits() {
        return amount > limit.capacity() || limit.count() == 0;
    }
}
