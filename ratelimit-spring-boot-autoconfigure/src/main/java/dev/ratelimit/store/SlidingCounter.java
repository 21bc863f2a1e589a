package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import java.util.List;

/**
 * Two counters: {@code level} for the window that began at {@code stamp}, and {@code extra} for the one before, which
 * counts for as much of it as the last period still overlaps. That takes its use to have been even, so very uneven
 * traffic can fit up to twice the count in one rolling period.
 */
final class SlidingCounter extends CounterState {

    @Override
    boolean followClock(Limit limit, long now) {
        if (stamp <= now + CLOCK_TOLERANCE) {
            return false;
        }
        load((double) now, 0, Math.max(level, extra), NO_PAIRS);
        return true;
    }

    @Override
    void advance(Limit limit, long now) {
        double period = (double) limit.period().micros();
        if (now >= stamp + period) {
            load(stamp + period, 0, now < stamp + 2 * period ? level : 0, NO_PAIRS);
        }
        if (level + extra == 0) {
            stamp = (double) now;
        }
    }

    @Override
    boolean fits(Limit limit, double threshold, long now) {
        return used(limit, now) <= threshold;
    }

    @Override
    void add(Limit limit, double amount, long time, long now) {
        long period = limit.period().micros();
        // The first window starts with the first usage, even if that is written after some later usage.
        if (extra == 0 && amount > 0 && time < Math.min(stamp, (double) now)) {
            if (time > now - period) {
                stamp = (double) time;
            } else if (level == 0 && time > now - 2 * period) {
                stamp = (double) (time + period);
            }
        }
        if (time >= Math.min(stamp, (double) now)) {
            level = Math.max(0, level + amount);
        } else if (time >= stamp - period) {
            extra = Math.max(0, extra + amount);
        }
    }

    @Override
    void refund(Limit limit, double amount, long time, long drainedAt, long now) {
        // Usage that is written afterwards is dated by the last of it, so the first window may begin after this time.
        boolean first = extra == 0 && time >= stamp - limit.period().micros();
        add(limit, -amount, first ? now : time, now);
    }

    @Override
    List<History.Entry> entries(Limit limit) {
        return List.of(
                new History.Entry((long) stamp, level),
                new History.Entry((long) stamp - limit.period().micros(), extra));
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
    long resetAtOnceSpent(Limit limit, long nextPermitAt, long resetAt) {
        return nextPermitAt;
    }

    @Override
    public long expiresAt(Limit limit, long now) {
        return (long) stamp + 2 * limit.period().micros();
    }
}
