package dev.ratelimit.store;

import dev.ratelimit.policy.Span;
import java.time.Instant;

/** The time, in microseconds since the epoch. */
@FunctionalInterface
public interface Ticker {

    Ticker SYSTEM = new SystemTicker();

    long micros();

    static Instant instant(long micros) {
        return Instant.ofEpochSecond(micros / Span.SECOND, micros % Span.SECOND * 1_000);
    }
}
