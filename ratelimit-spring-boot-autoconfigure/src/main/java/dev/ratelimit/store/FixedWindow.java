package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;

/** One counter, {@code level}, for the window that ends at {@code stamp}. */
final class FixedWindow extends CounterState {

    @Override
    boolean step(Charge charge, long now) {
        if (now >= stamp) {
            load((double) WindowBoundary.near(now, charge.limit()).firstAfter(now), 0, 0);
        }
        boolean fits = fits(charge, level);
        double added = added(charge, fits);
        if (added >= 0 || charge.stamp == stamp) {
            level = Math.max(0, level + added);
        }
        return fits;
    }

    @Override
    long waitFor(double threshold, Limit limit, long now) {
        return (long) stamp - now;
    }

    @Override
    long resetAt(Limit limit, long now) {
        return (long) stamp;
    }
}
