package dev.ratelimit.overload;

/**
 * Watches the wait in the server's own queue, ahead of every filter. Work that is bound by the processor waits there,
 * where no count of requests in flight can see it. A burst or a pause leaves a queue that soon shrinks; one that has
 * stood for a while and is not shrinking is overload. Times are in seconds.
 */
final class StandingQueue {

    /** The wait that shedding aims at. It keeps every thread busy, and no client notices it. */
    private static final double TARGET = 0.025;

    private static final double LONG_WAIT = 0.1;
    private static final double STANDS_FOR = 0.4;
    private static final double CALM_UNTIL_LIFTED = 1;

    private double lastShortAt;
    private double lastSeenAt;
    private double longest;
    private double overloadedUntil = Double.NEGATIVE_INFINITY;

    /** The wait as a multiple of the target; 0 unless the server is overloaded. */
    double load(double wait, double now) {
        if (wait < TARGET || now - lastSeenAt > STANDS_FOR) {
            lastShortAt = now;
            longest = 0;
        }
        lastSeenAt = now;
        longest = Math.max(longest, wait);
        boolean stands = wait > LONG_WAIT && wait > 0.9 * longest && now - lastShortAt > STANDS_FOR;
        if (stands || (now < overloadedUntil && wait > TARGET)) {
            overloadedUntil = now + CALM_UNTIL_LIFTED;
        }
        return isOverloaded(now) ? wait / TARGET : 0;
    }

    boolean isOverloaded(double now) {
        return now < overloadedUntil;
    }
}
