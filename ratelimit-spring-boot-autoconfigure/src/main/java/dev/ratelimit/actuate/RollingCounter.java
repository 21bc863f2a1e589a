package dev.ratelimit.actuate;

import java.util.concurrent.atomic.LongAdder;

/** A count, and what it was at each of the latest seconds. Requests touch only the adder. */
final class RollingCounter {

    static final int SECONDS = 180;

    private final LongAdder total = new LongAdder();
    private final long[] marks = new long[SECONDS + 1];
    private int newest;

    void increment() {
        total.increment();
    }

    long total() {
        return total.sum();
    }

    synchronized void nextSecond() {
        newest = (newest + 1) % marks.length;
        marks[newest] = total.sum();
    }

    /** In so many whole seconds, and the one that has begun. */
    synchronized long latest(int seconds) {
        return total.sum() - before(seconds);
    }

    /** The count in each step of whole seconds, the oldest first. */
    synchronized long[] history(int step) {
        long[] counts = new long[SECONDS / step];
        for (int i = 0; i < counts.length; i++) {
            counts[counts.length - 1 - i] = before(i * step) - before((i + 1) * step);
        }
        return counts;
    }

    private long before(int seconds) {
        return marks[Math.floorMod(newest - seconds, marks.length)];
    }
}
