package dev.ratelimit.sample;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** What became of the requests that one service got in an {@link OverloadRun}. */
final class Outcomes {

    private static final Duration IN_TIME = Duration.ofSeconds(1);

    /** The requests that were sent in one step of the run, or in all. */
    record Counts(int inTime, int late, int timedOut, int shed) {

        static final Counts NONE = new Counts(0, 0, 0, 0);

        Counts plus(Counts other) {
            return new Counts(inTime + other.inTime, late + other.late, timedOut + other.timedOut, shed + other.shed);
        }
    }

    /** The latencies are of the requests that were answered. */
    record Summary(List<Counts> steps, Counts total, long medianMillis, long p99Millis) {}

    private final List<Counts> steps = new ArrayList<>();
    private final List<Long> latencies = new ArrayList<>();

    synchronized void answered(int step, Duration latency) {
        latencies.add(latency.toMillis());
        add(step, latency.compareTo(IN_TIME) <= 0 ? new Counts(1, 0, 0, 0) : new Counts(0, 1, 0, 0));
    }

    synchronized void shed(int step) {
        add(step, new Counts(0, 0, 0, 1));
    }

    synchronized void timedOut(int step) {
        add(step, new Counts(0, 0, 1, 0));
    }

    private void add(int step, Counts counts) {
        while (steps.size() <= step) {
            steps.add(Counts.NONE);
        }
        steps.set(step, steps.get(step).plus(counts));
    }

    synchronized Summary summary() {
        latencies.sort(null);
        return new Summary(
                List.copyOf(steps), steps.stream().reduce(Counts.NONE, Counts::plus), percentile(50), percentile(99));
    }

    private long percentile(int percent) {
        return latencies.isEmpty() ? 0 : latencies.get(latencies.size() * percent / 100);
    }
}
