package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;

/**
 * Puts a key's last reading back after the shared store has lost it. Usage that has come since is kept. Of several
 * instances' readings the latest counts, once, so sending one again does no harm.
 */
public final class Restoration extends Charge {

    private final CounterState reading;
    private final long emptiedAt;

    Restoration(Limit limit, LimitState state, CounterState reading, long readAt, long emptiedAt) {
        super(Action.RESTORE, limit, state, 0);
        this.reading = reading;
        this.stamp = readAt;
        this.emptiedAt = emptiedAt;
    }

    public CounterState reading() {
        return reading;
    }

    /** See {@link DataLoss#emptiedAt}. */
    public long emptiedAt() {
        return emptiedAt;
    }

    /** The same reading, after another loss. */
    Restoration after(DataLoss loss) {
        return new Restoration(limit(), state(), reading, stamp, Math.max(emptiedAt, loss.emptiedAt()));
    }
}
