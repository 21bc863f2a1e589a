package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import org.jspecify.annotations.Nullable;

/** One counter, {@code level}, for the window that ends at {@code stamp}. */
final class FixedWindow extends Meter.Counter {

    static final Meter METER = new FixedWindow();

    @Override
    public Reading step(@Nullable Reading stored, Charge charge, long now) {
        double end;
        double used = 0;
        if (stored != null && now < stored.stamp()) {
            end = stored.stamp();
            used = stored.level();
        } else {
            end = (double) Boundary.near(now, charge.limit()).firstAfter(now);
        }
        boolean fits = fits(charge, used);
        double added = added(charge, fits);
        if (added >= 0 || charge.stamp() == end) {
            used = Math.max(0, used + added);
        }
        return new Reading(fits, end, used, 0);
    }

    @Override
    long waitFor(double room, Limit limit, Reading reading, long now) {
        return (long) reading.stamp() - now;
    }

    @Override
    long resetAt(Limit limit, Reading reading, long now) {
        return (long) reading.stamp();
    }
}
