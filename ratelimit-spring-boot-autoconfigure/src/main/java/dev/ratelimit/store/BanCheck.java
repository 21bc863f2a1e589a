package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;

/** Refuses until {@code stamp}, when the key's ban ends. Decisions only read it. */
public final class BanCheck extends CounterState {

    /** The end of a ban that stays until it is lifted. It is whole as a double. */
    public static final long FOREVER = 9_000_000_000_000_000L;

    @Override
    void followClock(Limit limit, long now) {}

    @Override
    void advance(Limit limit, long now) {}

    @Override
    boolean step(Charge charge, long now) {
        return now >= stamp;
    }

    @Override
    long waitFor(double threshold, Limit limit, long now) {
        return stamp >= FOREVER ? Charge.NEVER : (long) stamp - now;
    }

    @Override
    long resetAt(Limit limit, long now) {
        return now;
    }
}
