package dev.ratelimit.overload;

import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Enforces one policy's {@link AdaptiveLimit} on one instance.
 *
 * <p>A plain limit sheds whoever comes when it is full. Here each request has a place in a {@link Ranking}, and the
 * better its place, the higher the load at which it still passes. The cutoff is the place that passes at a load of
 * exactly 1. It moves slowly, until the load stays there, and so ends at the share of requests that can be served.
 */
public final class LoadShedder {

    /** Up to this share of an operator's limit everything passes. */
    private static final double FREE_SHARE = 0.7;

    /** Below this load even the very last place passes, so that nothing stands idle. */
    private static final double LOWEST_LOAD = 0.6;

    /** With so many in flight, a queue in the server may be the overflow of one for something further in. */
    private static final int MANY_IN_FLIGHT = 32;

    private final DoubleSupplier clock;
    private final SplittableRandom random;
    private final AdaptiveLimit adaptive;
    private final StandingQueue serverQueue = new StandingQueue();

    /** Made when it is needed, so that a healthy service pays nothing for it. */
    private @Nullable Ranking ranking;

    private double cutoff;
    private double cutoffMovedAt;
    private double comparedLoad;
    private double comparedAt;
    private boolean draining;
    private volatile double fixedLimit = Double.NaN;
    private volatile boolean shedding;

    /** The clock gives the seconds since the epoch. */
    public LoadShedder(DoubleSupplier clock, SplittableRandom random) {
        this.clock = clock;
        this.random = random;
        this.adaptive = new AdaptiveLimit(clock.getAsDouble());
    }

    /** On a clock that never steps, and agrees with other instances' well enough to give callers the same cohorts. */
    public static LoadShedder create() {
        long origin = System.nanoTime();
        double epoch = System.currentTimeMillis() / 1e3;
        return new LoadShedder(() -> epoch + (System.nanoTime() - origin) / 1e9, new SplittableRandom());
    }

    /** Whether the latest request was ranked. Until one is, a request's priority need not be worked out. */
    public boolean isShedding() {
        return shedding;
    }

    /** Whether there is room for a request that has waited so many seconds in the server's queue. */
    public synchronized boolean admits(int keyHash, Priority priority, double queuedFor) {
        double now = clock.getAsDouble();
        adaptive.advanceTo(now);
        double queueLoad = Double.isNaN(fixedLimit) ? serverQueue.load(queuedFor, now) : 0;
        if (queueLoad > 1 && adaptive.inFlight() >= MANY_IN_FLIGHT) {
            adaptive.limitTo(adaptive.inFlight(), now);
        }
        double limit = currentLimit();
        if (limit == Double.POSITIVE_INFINITY && !serverQueue.isOverloaded(now)) {
            ranking = null;
            shedding = false;
            return true;
        }
        if (ranking == null) {
            ranking = new Ranking(random);
            cutoff = 0.5;
            cutoffMovedAt = now;
            // This request's priority has not been worked out.
            shedding = true;
            return true;
        }
        double load = Math.max((adaptive.inFlight() + 0.5) / limit, queueLoad);
        moveCutoff(load, now);
        boolean admitted = load < highestLoadFor(ranking.place(keyHash, priority, now));
        if (!Double.isNaN(fixedLimit)) {
            admitted = adaptive.inFlight() < (admitted ? fixedLimit : FREE_SHARE * fixedLimit);
        }
        if (!admitted) {
            adaptive.shed(now);
        }
        return admitted;
    }

    private double currentLimit() {
        return Double.isNaN(fixedLimit) ? adaptive.limit() : fixedLimit * (1 + FREE_SHARE) / 2;
    }

    private double highestLoadFor(Ranking.Place place) {
        // A class that is all before the cutoff always passes. If it alone is too much, the cutoff moves into it.
        if (place.endOfClass() < Math.min(0.9, cutoff)) {
            return Double.POSITIVE_INFINITY;
        }
        return Math.max(LOWEST_LOAD, 1 + 0.75 * (cutoff - place.before()) / cutoff);
    }

    /** Slowly beside the latency, by which its effect is delayed; and not while a backlog is draining already. */
    private void moveCutoff(double load, double now) {
        if (now - comparedAt > 0.1) {
            draining = load > 2 && load < 0.97 * comparedLoad;
            comparedLoad = load;
            comparedAt = now;
        }
        cutoffMovedAt = draining ? now : cutoffMovedAt;
        double elapsed = Math.min(0.5, (now - cutoffMovedAt) / Math.max(0.2, 5 * adaptive.latency()));
        cutoffMovedAt = now;
        cutoff = Math.min(1, Math.max(0.02, cutoff * Math.exp(elapsed * Math.max(-1, 1 - load))));
    }

    /** A request's work begins. */
    public synchronized Permit begin() {
        double now = clock.getAsDouble();
        adaptive.advanceTo(now);
        return new Permit(adaptive.begin(), now);
    }

    /** An operator's limit, at which even the first place is shed; null to find one again. */
    public void fixLimit(@Nullable Long limit) {
        fixedLimit = limit == null ? Double.NaN : limit.doubleValue();
    }

    /** Infinite while there is none. */
    public synchronized double limit() {
        adaptive.advanceTo(clock.getAsDouble());
        return Double.isNaN(fixedLimit) ? adaptive.limit() : fixedLimit;
    }

    public synchronized int inFlight() {
        adaptive.advanceTo(clock.getAsDouble());
        return adaptive.inFlight();
    }

    /** One request in flight. One that is never ended stops counting by itself. */
    public final class Permit {

        private final long generation;
        private final double began;
        private final int ahead = adaptive.inFlight() - 1;

        private Permit(long generation, double began) {
            this.generation = generation;
            this.began = began;
        }

        /**
         * Call it once. A request that was not served, because something else refused it, tells nothing of capacity.
         */
        public void end(boolean served) {
            synchronized (LoadShedder.this) {
                double now = clock.getAsDouble();
                adaptive.advanceTo(now);
                if (served) {
                    adaptive.complete(generation, now - began, ahead, now);
                } else {
                    adaptive.leave(generation);
                }
            }
        }
    }
}
