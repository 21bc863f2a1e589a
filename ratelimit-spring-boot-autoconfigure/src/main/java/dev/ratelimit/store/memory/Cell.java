package dev.ratelimit.store.memory;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Meter;
import dev.ratelimit.store.Reading;

/** One account in memory. Guarded by its key's lock. */
abstract sealed class Cell permits CounterCell, LogCell {

    /** When the cache will drop it, by the store's ticker. */
    long keptUntil;

    /** The size that the cache knows. */
    int weighed;

    static Cell of(Limit limit) {
        return Meter.of(limit) instanceof Meter.Counter counter ? new CounterCell(counter) : new LogCell();
    }

    /** The reading as it would be after the charge. */
    abstract Reading read(Charge charge, long now);

    /** Makes it so, and returns when the account stops mattering. */
    abstract long commit(Charge charge, Reading reading, long now);

    /** Roughly, with its key and the cache's own entry. */
    abstract int bytes();
}
