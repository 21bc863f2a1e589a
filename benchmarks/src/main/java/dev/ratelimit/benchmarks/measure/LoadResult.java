package dev.ratelimit.benchmarks.measure;

import java.time.Duration;
import java.util.List;

/**
 * What came of a period of load.
 *
 * @param failure what went wrong with one of the failed requests, if any
 * @param latencies in nanoseconds and ascending; empty unless the load was paced
 */
public record LoadResult(
        long admitted, long refused, long failed, String failure, Duration elapsed, List<Long> latencies) {

    public long requests() {
        return admitted + refused + failed;
    }

    double rate() {
        return requests() * 1e9 / elapsed.toNanos();
    }

    public double latencyMicros(double quantile) {
        return latencies.get((int) Math.ceil(quantile * latencies.size()) - 1) / 1e3;
    }

    LoadResult requireNoFailures() {
        FailedCheck.unless(failed == 0, failed + " requests failed: " + failure);
        FailedCheck.unless(requests() > 0, "no request was answered");
        return this;
    }
}
