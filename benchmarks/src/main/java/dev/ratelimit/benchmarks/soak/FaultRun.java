package dev.ratelimit.benchmarks.soak;

import dev.ratelimit.benchmarks.measure.LoadResult;
import java.time.Duration;
import java.util.List;

/**
 * One fault and the recovery from it, over both instances.
 *
 * @param recovery from Redis being usable until the last decision made without it
 * @param backOnRedis whether a last request to each instance reached Redis
 */
record FaultRun(
        Fault fault,
        List<LoadResult> results,
        long fallbacks,
        Duration recovery,
        boolean backOnRedis,
        long heapBytes,
        long threads) {

    long requests() {
        return results.stream().mapToLong(LoadResult::requests).sum();
    }

    /** The allowance is ample, so a refusal is a failure too. */
    long failed() {
        return requests() - results.stream().mapToLong(LoadResult::admitted).sum();
    }

    /** The slowest request, less the usual one. */
    double worstAddedMillis() {
        return results.stream()
                .mapToDouble(result -> (result.latencyMicros(1) - result.latencyMicros(0.5)) / 1000)
                .max()
                .orElseThrow();
    }
}
