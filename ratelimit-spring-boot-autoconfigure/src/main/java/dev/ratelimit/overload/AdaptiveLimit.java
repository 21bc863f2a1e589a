package dev.ratelimit.overload;

import org.jspecify.annotations.Nullable;

/**
 * The control law: how many requests may be in flight. A healthy service has no limit at all. {@link OverloadDetector}
 * says when one is needed, {@link CapacitySearch} finds it, and it ends once nothing has been shed for a while. Times
 * are in seconds.
 *
 * <p>A request that later ones overtake for a long time, such as a stream, waits for nothing and stops counting.
 * Requests are counted by generation for that, and only the latest two generations count.
 */
final class AdaptiveLimit {

    private static final double SHORTEST_GENERATION = 2;
    private static final double LATENCIES_PER_GENERATION = 5;
    private static final double CALM_GENERATIONS_UNTIL_LIFTED = 2;

    private OverloadDetector detector;
    private @Nullable CapacitySearch search;
    private double lastShedAt;

    private long generation;
    private double generationBegan;
    private int young;
    private int old;
    private int youngCompleted;
    private double lastCompletedAt;

    /** A moving mean, in which no request counts for longer than two generations. */
    private double latency;

    AdaptiveLimit(double now) {
        generationBegan = now;
        detector = new OverloadDetector(new Interval(now, 0));
    }

    /** Infinite while the service is healthy. */
    double limit() {
        return search == null ? Double.POSITIVE_INFINITY : search.limit();
    }

    int inFlight() {
        return young + old;
    }

    double latency() {
        return latency;
    }

    /** Call it before anything else that happens at this time. */
    void advanceTo(double now) {
        interval().extendTo(now, inFlight());
        // A limit that is full of requests which never end must still let new ones in.
        boolean stuck = search != null && now - Math.max(lastCompletedAt, generationBegan) > generationLength();
        if (stuck || (now - generationBegan >= generationLength() && youngCompleted >= old)) {
            generation++;
            generationBegan = now;
            old = young;
            young = 0;
            youngCompleted = 0;
        }
        if (search != null && now - lastShedAt > CALM_GENERATIONS_UNTIL_LIFTED * generationLength()) {
            lift(now);
        }
    }

    private void lift(double now) {
        search = null;
        detector = new OverloadDetector(new Interval(now, inFlight()));
    }

    /** Returns the request's generation, which its end must quote. */
    long begin() {
        young++;
        return generation;
    }

    void shed(double now) {
        lastShedAt = now;
        interval().shed++;
    }

    /** Tells whether the request still counted. */
    boolean leave(long itsGeneration) {
        young -= itsGeneration == generation ? 1 : 0;
        old -= itsGeneration == generation - 1 ? 1 : 0;
        return itsGeneration >= generation - 1;
    }

    void complete(long itsGeneration, double took, int ahead, double now) {
        latency += (Math.min(took, 2 * generationLength()) - latency) / 20;
        lastCompletedAt = now;
        youngCompleted += itsGeneration == generation ? 1 : 0;
        if (!leave(itsGeneration)) {
            return;
        }
        if (search != null && search.interval().isFarQuicker(took)) {
            return;
        }
        interval().complete(took, ahead);
        if (search != null) {
            if (!search.check(now, inFlight())) {
                lift(now);
            }
            return;
        }
        Interval queued = detector.check(now, inFlight());
        if (queued != null) {
            search = CapacitySearch.confirming(queued, new Interval(now, inFlight()));
            lastShedAt = now;
        }
    }

    /** Starts the search from here, unless it is under way. */
    void limitTo(double first, double now) {
        if (search == null) {
            search = new CapacitySearch(first, new Interval(now, inFlight()));
            lastShedAt = now;
        }
    }

    private double generationLength() {
        return Math.max(SHORTEST_GENERATION, LATENCIES_PER_GENERATION * latency);
    }

    private Interval interval() {
        return search != null ? search.interval() : detector.interval();
    }
}
