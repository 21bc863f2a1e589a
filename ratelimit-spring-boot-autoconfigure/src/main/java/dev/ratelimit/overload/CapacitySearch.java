package dev.ratelimit.overload;

import org.jspecify.annotations.Nullable;

/**
 * Keeps the limit a little above the knee: the least concurrency that gives the most throughput.
 *
 * <p>By Little's law the knee is the full throughput times the latency without queueing. No earlier latency can be
 * trusted for that, since the work may have changed, and one learnt under load drifts upward. So now and then it
 * measures both: the throughput at the limit, and the latency in a short probe at half of it. If halving costs no
 * throughput, the probe still queued, and it halves again. If nothing is contended, the result is above the limit,
 * which then grows with every round until nothing is shed.
 */
final class CapacitySearch {

    private static final double LOWEST_LIMIT = 2;

    /** Times the knee. Under 2, so that a probe is just free of queueing and costs little throughput. */
    private static final double HEADROOM = 1.75;

    /** Where demand is close to capacity, a longer queue rides out bursts that would otherwise be shed. */
    private static final double HEADROOM_NEAR_CAPACITY = 4;

    private static final int ROUNDS_BETWEEN_PROBES = 30;
    private static final int FEWEST_COMPLETIONS = 20;
    private static final int MOST_NEEDED_COMPLETIONS = 300;
    private static final double SHORTEST_ROUND = 0.1;

    private double limit;
    private Interval round;

    /** Whether the round only lets a changed limit take effect, and so tells nothing. */
    private boolean settling = true;

    /** During a probe, the round that it is compared with. */
    private @Nullable Interval held;

    /** The step in which a queue seemed to grow, while the first round may still disprove it. */
    private @Nullable Interval suspected;

    private double unloadedLatency = Double.POSITIVE_INFINITY;
    private double lastThroughput;
    private int roundsUntilProbe;

    CapacitySearch(double limit, Interval first) {
        this.limit = Math.max(LOWEST_LIMIT, limit);
        this.round = first;
    }

    /** Begins with a probe, well below the concurrency at which a queue seemed to grow. */
    static CapacitySearch confirming(Interval queued, Interval first) {
        double limit = Math.min(queued.inFlightAtStart / 3.0, queued.throughput() * queued.meanLatency());
        // Each halving takes seconds where few requests complete, and a queue that is this long answers late meanwhile.
        boolean stillLong = queued.servedInTurn() && limit > queued.throughput() * OverloadDetector.LONG_WAIT;
        CapacitySearch search = new CapacitySearch(stillLong ? limit / 2 : limit, first);
        // Where only some routes queue, shedding also loses the others' throughput, so the two cannot be compared.
        search.held = queued.everybodyWaited() ? queued : null;
        // A pool that is still slowing down can pass for no queue, and quick routes then hide its long waits for good.
        boolean couldHide = !queued.everybodyWaited()
                && queued.fallsBehindBy(OverloadDetector.FAR_BEHIND)
                && queued.slowLatency() > OverloadDetector.CHEAP_TO_PROBE;
        search.suspected = couldHide ? null : queued;
        return search;
    }

    double limit() {
        return limit;
    }

    Interval interval() {
        return round;
    }

    /** Call it after each completion. False if there has turned out to be no queue, and so no need for a limit. */
    boolean check(double now, int inFlight) {
        if (settling ? round.completed < limit || inFlight > 1.25 * limit + 1 : !isLongEnough(round)) {
            return true;
        }
        if (!settling && suspected != null && disproves(round, suspected)) {
            return false;
        }
        suspected = settling ? suspected : null;
        double before = limit;
        if (!settling && held != null) {
            endProbe(held, round);
        } else if (!settling) {
            endRound(round);
        }
        settling = Math.abs(limit - before) > before / 4;
        round = new Interval(now, inFlight);
        return true;
    }

    /** With fewer in flight, a queue gives the same throughput, or at worst less of it with a shorter latency. */
    private static boolean disproves(Interval probe, Interval queued) {
        return probe.throughput() < 0.6 * queued.slowThroughput()
                && probe.impliedLatency() > 0.8 * queued.slowLatency();
    }

    private boolean isLongEnough(Interval measured) {
        return measured.length() >= SHORTEST_ROUND
                && measured.completed >= Math.max(FEWEST_COMPLETIONS, 2 * limit)
                && measured.completed >= Math.min(MOST_NEEDED_COMPLETIONS, measured.completionsNeeded());
    }

    private void endRound(Interval measured) {
        boolean nearCapacity = measured.shed < measured.completed / 10;
        boolean slowedDown = measured.shed > 0 && measured.throughput() < lastThroughput / 1.5;
        lastThroughput = measured.throughput();
        if (slowedDown || unloadedLatency == Double.POSITIVE_INFINITY || (--roundsUntilProbe <= 0 && !nearCapacity)) {
            probe(measured);
            return;
        }
        unloadedLatency = Math.min(unloadedLatency, 1.2 * measured.impliedLatency());
        // It never falls here: work that slowed down would lower the throughput, that the limit, and so on.
        limit = Math.max(
                limit, (nearCapacity ? HEADROOM_NEAR_CAPACITY : HEADROOM) * measured.throughput() * unloadedLatency);
    }

    private void probe(Interval comparedWith) {
        held = comparedWith;
        limit /= 2;
    }

    private void endProbe(Interval full, Interval half) {
        boolean stillQueued =
                full.concurrency() < 1.25 * half.concurrency() || half.throughput() > 0.85 * full.throughput();
        // Close to the last result, a deeper probe would cost much and correct little.
        boolean asBefore = unloadedLatency < Double.POSITIVE_INFINITY && half.impliedLatency() < 1.4 * unloadedLatency;
        if (stillQueued && !asBefore && limit >= LOWEST_LIMIT) {
            probe(half);
            return;
        }
        held = null;
        unloadedLatency = stillQueued ? Math.min(unloadedLatency, half.impliedLatency()) : half.impliedLatency();
        limit = Math.max(LOWEST_LIMIT, HEADROOM * Math.max(full.throughput(), half.throughput()) * unloadedLatency);
        roundsUntilProbe = ROUNDS_BETWEEN_PROBES;
    }
}
