package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;

/**
 * Two counters: {@code level} for the window that began at {@code stamp}, and {@code extra} for the one before, which
 * counts for as much of it as the last period still overlaps. That takes its use to have been even, so very uneven
 * traffic can fit up to twice the count in one rolling period.
 */
final class SlidingCounter extends CounterState {

    @Override
    void followClock(Limit limit, long now) {
        if (stamp > now + CLOCK_TOLERANCE) {
            load((double) now, 0, Math.max(level, extra), NO_PAIRS);
        }
    }

    @Override
    void advance(Limit limit, long now) {
        double period = (double) limit.period().micros();
        if (now >= stamp + period) {
            load(stamp + period, 0, now < stamp + 2 * period ? level : 0, NO_PAIRS);
        }
    }

    @Override
    boolean step(Charge charge, long now) {
        double period = (double) charge.limit().period().micros();
        advance(charge.limit(), now);
        if (level + extra == 0) {
            long time = timeOf(charge, now);
            stamp = (double) (time > now - period ? time : now);
        }
        boolean fits = fits(charge, used(charge.limit(), now));
        double added = added(charge, fits);
        double window = added < 0 ? (double) charge.stamp : windowOf(charge, now);
        if (window == stamp) {
            level = Math.max(0, level + added);
        } else if (window == stamp - period) {
            extra = Math.max(0, extra + added);
        }
        return fits;
    }

    /** The start of the window in which the charge's usage happened; 0 if that no longer counts. */
    private double windowOf(Charge charge, long now) {
        long time = timeOf(charge, now);
        double before = stamp - charge.limit().period().micros();
        return time == now || time >= stamp ? stamp : time >= before ? before : 0;
    }

    @Override
    long refundStamp(Charge charge) {
        return (long) windowOf(charge, charge.at);
    }

    private static double carried(double previous, double overlap, double period) {
        return previous == 0 || overlap >= period ? previous : Math.floor(previous * overlap / period);
    }

    @Override
    double used(Limit limit, long now) {
        double period = (double) limit.period().micros();
        return level + carried(extra, stamp + period - now, period);
    }

    @Override
    long waitFor(double threshold, Limit limit, long now) {
        double period = (double) limit.period().micros();
        boolean inThisWindow = level <= threshold;
        double fading = inThisWindow ? extra : level;
        double spare = inThisWindow ? threshold - level : threshold;
        double overlap = Math.min(period, Math.ceil((spare + 1) * period / fading));
        while (carried(fading, overlap, period) > spare) {
            overlap--;
        }
        return (long) (stamp + (inThisWindow ? period : 2 * period) - overlap) - now;
    }

    @Override
    long resetAt(Limit limit, long now) {
        return (long) stamp + limit.period().micros();
    }

    @Override
    long resetAtOnceSpent(Charge charge) {
        return charge.at + charge.retryIn;
    }

    @Override
    long expiresAt(Limit limit, long now) {
        return (long) stamp + 2 * limit.period().micros();
    }
}
