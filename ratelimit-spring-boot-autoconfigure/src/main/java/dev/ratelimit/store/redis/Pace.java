package dev.ratelimit.store.redis;

/**
 * When the next call may leave. On a fast link that is when the last is answered, which makes calls fewest and fullest.
 * On a slow one that would cost a second round trip, so calls overlap: a few freely, and beyond those one every half
 * millisecond. A cap on their number alone would be used up in a burst, and those behind would wait all the same.
 */
final class Pace {

    /** Beyond this round trip, waiting for the call ahead costs more than sharing a call saves. */
    static final long GAP_NANOS = 500_000;

    private static final int FREE_CALLS = 8;
    private static final int MAX_CALLS = 4_096;

    /** The quickest, because anything slower was slowed by load, which overlapping calls would only add to. */
    private long roundTrip = Long.MAX_VALUE;

    private long lastSentAt;

    void sent(long at) {
        lastSentAt = at;
    }

    void answered(long sentAt) {
        roundTrip = Math.min(roundTrip, System.nanoTime() - sentAt);
    }

    boolean slowLink() {
        return roundTrip > GAP_NANOS;
    }

    /** A call that is {@code full} gains nothing by waiting. */
    boolean allows(int inFlight, boolean full) {
        return inFlight == 0
                || (slowLink()
                        && inFlight < MAX_CALLS
                        && (inFlight < FREE_CALLS || full || System.nanoTime() - lastSentAt >= GAP_NANOS));
    }
}
