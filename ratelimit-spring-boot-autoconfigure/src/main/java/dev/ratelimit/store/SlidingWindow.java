package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;

/**
 * Two counters: {@code level} for the window that began at {@code stamp}, and {@code extra} for the one before, which
 * counts for as much of it as the last period still overlaps. That takes its use to have been even, so very uneven
 * traffic can fit up to twice the count in one rolling period.
 */
final class SlidingWindow extends CounterState {

    @Override
    boolean step(Charge charge, long now) {
        double period = (double) charge.limit().period().micros();
        if (now >= stamp + period) {
            load(stamp + period, 0, now < stamp + 2 * period ? level : 0);
        }
        if (level + extra == 0) {
            stamp = (double) now;
        }
        boolean fits = fits(charge, level + carried(extra, stamp + period - now, period));
        double added = added(charge, fits);
        if (added >= 0 || charge.stamp == stamp) {
            level = Math.max(0, level + added);
        } else if (charge.stamp == stamp - period) {
            extra = Math.max(0, extra + added);
        }
        return fits;
    }

    private static double carried(double previous, double overlap, double period) {
        return previous == 0 || overlap >= period ? previous : Math.floor(previous * overlap / period);
    }

    @Override
    long remaining(Charge charge, long now) {
        double period = (double) charge.limit().period().micros();
        return super.remaining(charge, now) - (long) carried(extra, stamp + period - now, period);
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
    long expiresAt(Charge charge) {
        return charge.resetAt + charge.limit().period().micros();
    }
}
