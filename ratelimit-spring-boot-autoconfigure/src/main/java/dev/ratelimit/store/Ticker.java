package dev.ratelimit.store;

import dev.ratelimit.policy.RatePeriod;
import java.time.Instant;

/** The time, in microseconds since the epoch. */
@FunctionalInterface
public interface Ticker {

    long micros();

    static Instant instant(long micros) {
        return Instant.ofEpochSecond(micros / RatePeriod.SECOND, micros % RatePeriod.SECOND * 1_000);
    }
}
