package dev.ratelimit.overload;

import org.jspecify.annotations.Nullable;

/**
 * Notices, without shedding anything, that requests have begun to queue for something.
 *
 * <p>Latency alone cannot tell: it also rises when a dependency slows down and could still take more. But then
 * throughput recovers as more requests are in flight, and in a queue it does not. So this follows the number in flight
 * in steps, each half as much again as the last, and asks of each step whether it bought throughput or only latency.
 * The first step is never judged, since it holds the change itself. A pause makes one step, and then the number falls.
 *
 * <p>A dependency that is still slowing down also buys only latency. A probe tells it from a queue, but sheds for a few
 * latencies. So once latency is long, a probe needs a further sign of a queue.
 */
final class OverloadDetector {

    private static final int FEWEST_COMPLETIONS = 12;
    private static final double STEP = 1.5;
    private static final int SMALLEST_STEP = 8;

    /** A queue that grows slowly, or holds only some routes, must get this long to be told from chance. In seconds. */
    static final double LONG_WAIT = 0.5;

    /** Below this latency, in seconds, a needless probe sheds little. */
    static final double CHEAP_TO_PROBE = 0.25;

    /** Above this latency, in seconds, a missed queue costs more than a needless probe. */
    private static final double TOO_LONG_TO_WAIT = 5;

    /** Arrivals exceed completions by this share in a steep overload, but seldom in a gradual slowdown. */
    static final double FAR_BEHIND = 0.6;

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
                && current.slowLatency() > 1.2 * before.slowLatency();
        boolean slowOnesQueued =
                onlyQueued && before.slowCompleted() > 6 && current.slowThroughput() < 1.3 * before.slowThroughput();
        stepsThatOnlyQueued = slowOnesQueued ? stepsThatOnlyQueued + 1 : 0;
        boolean allQueued = onlyQueued
                && before.everybodyWaited()
                && current.everybodyWaited()
                && current.fastest > 1.2 * before.fastest + 0.005;
        boolean growsQuickly = before.fallsBehindBy(1 / 30.0) && current.fallsBehindBy(1 / 30.0);
        boolean beyondChance = growsQuickly || current.slowLatency() > LONG_WAIT;
        boolean worthAProbe = current.slowLatency() < CHEAP_TO_PROBE
                || current.slowLatency() > TOO_LONG_TO_WAIT
                || (before.servedInTurn() && current.servedInTurn())
                || (before.fallsBehindBy(FAR_BEHIND) && current.fallsBehindBy(FAR_BEHIND));
        return (allQueued || stepsThatOnlyQueued >= 3) && beyondChance && worthAProbe ? current : null;
    }
}
