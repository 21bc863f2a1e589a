package dev.ratelimit.store;

import dev.ratelimit.policy.Span;
import java.time.Instant;

/** The wall clock, read once a second and carried forward by {@link System#nanoTime}, which is cheaper to ask. */
final class SystemTicker implements Ticker {

    private static final long RESET_NANOS = 1_000_000_000;

    private volatile Setting setting = Setting.now();

    @Override
    public long micros() {
        Setting last = setting;
        long elapsed = System.nanoTime() - last.nanos;
        if (elapsed < RESET_NANOS) {
            return last.micros + elapsed / 1_000;
        }
        Setting fresh = Setting.now();
        setting = fresh;
        return fresh.micros;
    }

    private record Setting(long micros, long nanos) {
        static Setting now() {
            Instant now = Instant.now();
            return new Setting(now.getEpochSecond() * Span.SECOND + now.getNano() / 1_000, System.nanoTime());
        }
    }
}
