package dev.ratelimit.overload;

import org.jspecify.annotations.Nullable;

/**
 * Notices, without shedding anything, that requests have begun to queue for something.
 *
 * <p>Latency alone cannot tell: it also rises when a dependency slows down and could still take more. But then
 * throughput recovers as more requests are in flight, and in a queue it does not. So this follows the number in flight
 * in steps, each half as much again as the last, and asks of each step whether it bought throughput or only latency.
 * The first step is never judged, since it holds the change itself. A pause makes one step, and then the number falls.
 */
final class OverloadDetector {

    private static final int FEWEST_COMPLETIONS = 12;
    private static final double STEP = 1.5;
    private static final int SMALLEST_STEP = 8;

    /** A queue that grows slowly, or holds only some routes, must get this long to be told from chance. In seconds. */
    private static final double LONG_WAIT = 0.5;

    private Interval step;
    private @Nullable Interval previous;
    private int steps;
    private int stepsThatOnlyQueued;

    OverloadDetector(Interval first) {
        step = first;
    }

    Interval interval() {
        return step;
    }

    /** Call it after each completion. Returns the step in which the queue was seen to grow, or null. */
    @Nullable
    Interval check(double now, int inFlight) {
        Interval current = step;
        Interval before = previous;
        if (current.completed < FEWEST_COMPLETIONS) {
            return null;
        }
        if (inFlight * STEP <= current.inFlightAtStart) {
            step = new Interval(now, inFlight);
            previous = null;
            steps = 0;
            stepsThatOnlyQueued = 0;
            return null;
        }
        if (inFlight < Math.max(STEP * current.inFlightAtStart, current.inFlightAtStart + SMALLEST_STEP)) {
            return null;
        }
        step = new Interval(now, inFlight);
        previous = current;
        if (before == null || ++steps < 2) {
            return null;
        }
        boolean onlyQueued = current.concurrency() > before.concurrency()
                && current.gainOver(before) < 0.5
                && current.meanLatency() > 1.2 * before.meanLatency();
        boolean slowOnesQueued = onlyQueued
                && current.slowLatency() > 1.2 * before.slowLatency()
                && before.slowCompleted() > 6
                && current.slowCompleted() / current.length() < 1.3 * before.slowCompleted() / before.length();
        stepsThatOnlyQueued = slowOnesQueued ? stepsThatOnlyQueued + 1 : 0;
        boolean allQueued = onlyQueued
                && before.everybodyWaited()
                && current.everybodyWaited()
                && current.fastest > 1.2 * before.fastest + 0.005;
        boolean growsQuickly = fallsBehind(before, current.inFlightAtStart) && fallsBehind(current, inFlight);
        boolean waitsLong = current.slowLatency() > LONG_WAIT;
        return (allQueued && (growsQuickly || waitsLong)) || (stepsThatOnlyQueued >= 3 && waitsLong) ? current : null;
    }

    /** Whether a thirtieth more arrived than completed. */
    private static boolean fallsBehind(Interval interval, int inFlightAtEnd) {
        return inFlightAtEnd - interval.inFlightAtStart > interval.completed / 30.0;
    }
}
