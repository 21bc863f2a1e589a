package dev.ratelimit.store;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import org.jspecify.annotations.Nullable;

/**
 * Both buckets. {@code level} is what has been spent and has not drained by {@code stamp}, in permits times the period
 * in microseconds, so that it drains by the count each microsecond and no fraction of a permit is ever rounded away.
 * That is exact up to 2^53, and within one part in 10^15 beyond.
 *
 * <p>A token bucket lets the level rise to its capacity. A leaky bucket lets a request go only at level zero. Either
 * books a later turn by letting the level go higher, by as much as drains while the request waits.
 */
final class Bucket extends Meter.Counter {

    static final Meter METER = new Bucket();

    @Override
    public Reading step(@Nullable Reading stored, Charge charge, long now) {
        Limit limit = charge.limit();
        double at = (double) now;
        double level = 0;
        if (stored != null) {
            at = Math.max(at, stored.stamp());
            level = Math.max(0, stored.level() - (at - stored.stamp()) * drain(limit));
        }
        boolean fits = fits(charge, level);
        double added = added(charge, fits);
        double undrained = Math.max(0, charge.stamp() - at) * drain(limit);
        level = Math.max(0, level + Math.max(added * limit.period().micros(), -undrained));
        return new Reading(fits, at, level, 0);
    }

    private static double drain(Limit limit) {
        return (double) Math.max(1, limit.count());
    }

    @Override
    double room(Limit limit, long amount, long patience) {
        long spare = limit.algorithm() == Algorithm.LEAKY_BUCKET ? 0 : limit.capacity() - amount;
        return (double) spare * limit.period().micros() + patience * drain(limit);
    }

    @Override
    long remaining(Charge charge, Reading reading, long now) {
        Limit limit = charge.limit();
        // What a leaky bucket has left is places in its queue.
        long patience = limit.algorithm() == Algorithm.LEAKY_BUCKET ? charge.patience() : 0;
        double spare = room(limit, 1, patience) - reading.level();
        return Math.min(
                limit.capacity(), (long) Math.floor(spare / limit.period().micros()) + 1);
    }

    @Override
    long delay(Charge charge, Reading reading, long now) {
        if (charge.patience() == 0 || charge.action() != Action.TAKE) {
            return 0;
        }
        Limit limit = charge.limit();
        double before =
                reading.level() - (double) charge.amount() * limit.period().micros();
        double ahead = before - room(limit, charge.amount(), 0);
        return Math.max(0, Math.min(charge.patience(), (long) Math.ceil(ahead / drain(limit))));
    }

    /** When the charge will have drained. A refund takes no more than is left of it, or it would free others' use. */
    @Override
    long stamp(Limit limit, Reading reading, long now) {
        return resetAt(limit, reading, now);
    }

    @Override
    long waitFor(double room, Limit limit, Reading reading, long now) {
        double wait = Math.ceil((reading.level() - room) / drain(limit));
        if (reading.level() - wait * drain(limit) > room) {
            wait++;
        }
        return (long) (reading.stamp() + Math.min(LONGEST_WAIT, wait)) - now;
    }

    @Override
    long resetAt(Limit limit, Reading reading, long now) {
        return now + waitFor(0, limit, reading, now);
    }
}
