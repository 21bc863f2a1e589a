package dev.ratelimit.store;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;

/** Remembers which events a key has had under one limit, so that it has each at most once in a period. */
public final class RecentEvents {

    static final int BYTES = 48;

    /** The count that the events were for. Running out again after an upgrade deserves a new event. */
    private volatile long count;

    private volatile long refusedUntil;
    private volatile long aboveSoftLimitUntil;
    private volatile long retryAt;

    RecentEvents() {}

    /** Notes a refusal, and tells whether it is the first of its period. */
    public boolean isFirstRefusal(Charge charge) {
        if (covers(refusedUntil, charge)) {
            return false;
        }
        synchronized (this) {
            boolean first = !covers(refusedUntil, charge);
            if (first) {
                retryAt = 0;
                refusedUntil = beginPeriod(charge);
            }
            return first;
        }
    }

    /** Notes a charge above the soft limit, and tells whether it is the first of its period. */
    public synchronized boolean isFirstAboveSoftLimit(Charge charge) {
        boolean first = !covers(aboveSoftLimitUntil, charge);
        if (first) {
            aboveSoftLimitUntil = beginPeriod(charge);
        }
        return first;
    }

    /** Notes a refusal's wait, and tells whether it came before an earlier refusal's wait had passed. */
    public boolean isEarlyRetry(Charge charge) {
        boolean early = charge.at < retryAt;
        if (!early && charge.retryIn != Charge.NEVER) {
            retryAt = charge.at + charge.retryIn;
        }
        return early;
    }

    boolean isRefusedAt(long time) {
        return time < retryAt;
    }

    private boolean covers(long until, Charge charge) {
        return charge.at < until && charge.limit().count() == count;
    }

    /** Returns when the period ends. */
    private long beginPeriod(Charge charge) {
        Limit limit = charge.limit();
        if (limit.count() != count) {
            refusedUntil = 0;
            aboveSoftLimitUntil = 0;
            count = limit.count();
        }
        long length = limit.algorithm() == Algorithm.FIXED_WINDOW
                ? charge.resetAt - charge.at
                : limit.period().micros();
        charge.state().keepFor(length);
        return charge.at + length;
    }
}
