package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import org.jspecify.annotations.Nullable;

/**
 * Two counters: {@code level} for the window that began at {@code stamp}, and {@code extra} for the one before, which
 * counts for as much of it as the last period still overlaps. That takes its use to have been even, so very uneven
 * traffic can fit up to twice the count in one rolling period.
 */
final class SlidingWindow extends Meter.Counter {

    static final Meter METER = new SlidingWindow();

    @Override
    public Reading step(@Nullable Reading stored, Charge charge, long now) {
        double period = (double) charge.limit().period().micros();
        double start = (double) now;
        double current = 0;
        double previous = 0;
        if (stored != null && now < stored.stamp() + period) {
            start = stored.stamp();
            current = stored.level();
            previous = stored.extra();
        } else if (stored != null && now < stored.stamp() + 2 * period) {
            start = stored.stamp() + period;
            previous = stored.level();
        }
        if (current + previous == 0) {
            start = (double) now;
        }
        boolean fits = fits(charge, current + carried(previous, start + period - now, period));
        double added = added(charge, fits);
        if (added >= 0 || charge.stamp() == start) {
            current = Math.max(0, current + added);
        } else if (charge.stamp() == start - period) {
            previous = Math.max(0, previous + added);
        }
        return new Reading(fits, start, current, previous);
    }

    private static double carried(double previous, double overlap, double period) {
        return overlap >= period ? previous : Math.floor(previous * overlap / period);
    }

    @Override
    long remaining(Charge charge, Reading reading, long now) {
        double period = (double) charge.limit().period().micros();
        return super.remaining(charge, reading, now)
                - (long) carried(reading.extra(), reading.stamp() + period - now, period);
    }

    @Override
    long waitFor(double room, Limit limit, Reading reading, long now) {
        double period = (double) limit.period().micros();
        boolean inThisWindow = reading.level() <= room;
        double fading = inThisWindow ? reading.extra() : reading.level();
        double spare = inThisWindow ? room - reading.level() : room;
        double overlap = Math.min(period, Math.ceil((spare + 1) * period / fading));
        while (carried(fading, overlap, period) > spare) {
            overlap--;
        }
        return (long) (reading.stamp() + (inThisWindow ? period : 2 * period) - overlap) - now;
    }

    @Override
    long resetAt(Limit limit, Reading reading, long now) {
        return (long) reading.stamp() + limit.period().micros();
    }

    @Override
    public long expiresAt(Limit limit, Reading reading, long now) {
        return resetAt(limit, reading, now) + limit.period().micros();
    }
}
