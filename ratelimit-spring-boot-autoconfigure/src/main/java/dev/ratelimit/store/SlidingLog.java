package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Span;

/**
 * A summary of a log: {@code level} is the sum of its entries, {@code stamp} the time of the newest, and {@code extra}
 * the time of the one that must expire before there is room. Each store keeps the entries in its own way.
 */
final class SlidingLog extends Meter {

    static final Meter METER = new SlidingLog();

    @Override
    long waitFor(double room, Limit limit, Reading reading, long now) {
        // A slot comes free when work ends, which nobody can foresee.
        return limit.slots()
                ? Span.SECOND
                : (long) reading.extra() + limit.period().micros() - now;
    }

    @Override
    long resetAt(Limit limit, Reading reading, long now) {
        return limit.slots() || reading.level() == 0
                ? now
                : (long) reading.stamp() + limit.period().micros();
    }
}
