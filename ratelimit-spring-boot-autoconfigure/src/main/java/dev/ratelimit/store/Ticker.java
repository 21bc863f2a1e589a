package dev.ratelimit.store;

import dev.ratelimit.policy.Span;
import java.time.Instant;

/** The time, in microseconds since the epoch. */
@FunctionalInterface
public interface Ticker {

    Ticker SYSTEM = () -> {
        Instant now = Instant.now();
        return now.getEpochSecond() * Span.SECOND + now.getNano() / 1_000;
    };

    long micros();

    static Instant instant(long micros) {
        return Instant.ofEpochSecond(micros / Span.SECOND, micros % Span.SECOND * 1_000);
    }
}
