package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import org.jspecify.annotations.Nullable;

/** One counter, {@code level}, for the window that ends at {@code stamp}. It last changed at {@code extra}. */
final class FixedWindow extends CounterState {

    private static final long SHORTER_THAN_ANY_DAY = 22 * RatePeriod.HOUR;

    /** The limit by whose calendar the window began at {@link #start}, since working that out is slow. */
    private @Nullable Limit measuredBy;

    private long start;

    /** It also moves the end of a day or more when the limit's zone or billing day has changed. The usage stays. */
    @Override
    @SuppressWarnings("ReferenceEquality") // An equal limit merely works the window out again.
    void followClock(Limit limit, long now) {
        if (limit == measuredBy && start <= now && now < stamp) {
            return;
        }
        WindowBoundary edge = WindowBoundary.near(now, limit);
        long end = edge.firstAfter(now);
        if (now < stamp && stamp != end && edge.after() > SHORTER_THAN_ANY_DAY) {
            double early = stamp - edge.after() - now;
            stamp = !limit.renewal().guessed() && (early <= 0 || early > CLOCK_TOLERANCE) ? (double) end : stamp;
        } else if (stamp - edge.after() > now + CLOCK_TOLERANCE) {
            stamp = Math.min((double) end, now + stamp - extra);
            extra = (double) now;
        }
        measuredBy = stamp == end ? limit : null;
        start = end - edge.lengthAt(now);
    }

    @Override
    void advance(Limit limit, long now) {
        if (now >= stamp) {
            measuredBy = null;
            load((double) WindowBoundary.near(now, limit).firstAfter(now), 0, 0, NO_PAIRS);
        }
    }

    @Override
    boolean step(Charge charge, long now) {
        advance(charge.limit(), now);
        boolean fits = fits(charge, level);
        double added = added(charge, fits);
        if (added < 0 ? charge.stamp == stamp : isInWindow(charge, now)) {
            level = Math.max(0, level + added);
        }
        extra = (double) now;
        if (charge.action() == Action.PEEK) {
            // A look leaves the end as it was.
            measuredBy = null;
        }
        return fits;
    }

    private static boolean isInWindow(Charge charge, long now) {
        long time = timeOf(charge, now);
        if (time == now) {
            return true;
        }
        WindowBoundary edge = WindowBoundary.near(now, charge.limit());
        return time >= edge.firstAfter(now) - edge.lengthAt(now);
    }

    @Override
    long refundStamp(Charge charge) {
        return isInWindow(charge, charge.at) ? (long) stamp : 0;
    }

    @Override
    int entryBytes() {
        return 16;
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
