package dev.ratelimit.store.memory;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Meter;
import dev.ratelimit.store.Reading;
import org.jspecify.annotations.Nullable;

/** An account whose last reading is all of its state. */
final class CounterCell extends Cell {

    private final Meter.Counter meter;
    private @Nullable Reading stored;

    CounterCell(Meter.Counter meter) {
        this.meter = meter;
    }

    @Override
    Reading read(Charge charge, long now) {
        return meter.step(stored, charge, now);
    }

    @Override
    long commit(Charge charge, Reading reading, long now) {
        stored = reading;
        return meter.expiresAt(charge.limit(), reading, now);
    }

    @Override
    int bytes() {
        return 256;
    }
}
