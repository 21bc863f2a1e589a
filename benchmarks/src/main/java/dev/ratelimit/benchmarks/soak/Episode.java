package dev.ratelimit.benchmarks.soak;

import dev.ratelimit.benchmarks.measure.Tally;
import java.time.Duration;
import java.util.List;

/**
 * One fault and the recovery from it, over both instances.
 *
 * @param recovery from Redis being usable until the last decision made without it
 * @param backOnRedis whether a last request to each instance reached Redis
 */
record Episode(
        Fault fault,
        List<Tally> tallies,
        long fallbacks,
        Duration recovery,
        boolean backOnRedis,
        long heapBytes,
        long threads) {

    long requests() {
        return tallies.stream().mapToLong(Tally::requests).sum();
    }

    /** The allowance is ample, so a refusal is a failure too. */
    long failed() {
        return requests() - tallies.stream().mapToLong(Tally::admitted).sum();
    }

    /** The slowest request, less the usual one. */
    double worstAddedMillis() {
        return tallies.stream()
                .mapToDouble(tally -> (tally.latencyMicros(1) - tally.latencyMicros(0.5)) / 1000)
                .max()
                .orElseThrow();
    }
}
