package dev.ratelimit.store;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A ticker that tests can move. */
public final class MovableTicker implements Ticker {

    private final Ticker source;
    private final AtomicLong offset = new AtomicLong();

    public MovableTicker(Ticker source) {
        this.source = source;
    }

    public void advance(Duration time) {
        offset.addAndGet(TimeUnit.MICROSECONDS.convert(time));
    }

    @Override
    public long micros() {
        return source.micros() + offset.get();
    }
}
