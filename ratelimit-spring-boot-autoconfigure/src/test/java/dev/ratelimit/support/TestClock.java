package dev.ratelimit.support;

import dev.ratelimit.store.Ticker;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** A clock that stands still until it is moved. */
public final class TestClock implements Ticker {

    private volatile long micros;

    public TestClock() {
        set("2030-03-10T10:17:23.456789Z");
    }

    public synchronized void set(String instant) {
        micros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.parse(instant));
    }

    public synchronized void advance(long by) {
        micros = micros + by;
    }

    @Override
    public long micros() {
        return micros;
    }
}
