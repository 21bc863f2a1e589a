package dev.ratelimit.store.redis;

/**
 * When the next call may leave. On a fast link that is when the last is answered or enough decisions are waiting.
 * On a slow one that would cost a second round trip, so calls overlap: a few freely, and beyond those one every half
 * millisecond. A cap on their number alone would be used up in a burst, and those behind would wait all the same.
 */
final class FlushPolicy {

    /** Beyond this round trip, waiting for the call ahead costs more than sharing a call saves. */
    static final long GAP_NANOS = 500_000;

    /** No load makes every call in an interval take this long. */
    private static final long SLOWED_NANOS = 10 * GAP_NANOS;

    private static final long INTERVAL_NANOS = 1_000_000_000;

    /** So many decisions already share a call's fixed cost thinly, and sending them keeps Redis from going idle. */
    static final int WORTH_A_CALL = 20;

    private static final int FREE_CALLS = 8;

    /** The quickest, because anything slower was slowed by load, which overlapping calls would only add to. */
    private long roundTrip = Long.MAX_VALUE;

    /** The same for the last few seconds, in case the link has changed. */
    private long recentRoundTrip;

    private long quickestInInterval = Long.MAX_VALUE;
    private long intervalEndsAt = System.nanoTime() + INTERVAL_NANOS;

    private volatile boolean slowLink = true;
    private volatile long lastSentAt;

    void sent(long at) {
        lastSentAt = at;
    }

    /** For the thread that reads. */
    void answered(long sentAt, long now) {
        roundTrip = Math.min(roundTrip, now - sentAt);
        recentRoundTrip = Math.min(recentRoundTrip, now - sentAt);
        quickestInInterval = Math.min(quickestInInterval, now - sentAt);
        if (now - intervalEndsAt >= 0) {
            recentRoundTrip = quickestInInterval;
            quickestInInterval = Long.MAX_VALUE;
            intervalEndsAt = now + INTERVAL_NANOS;
        }
        slowLink = roundTrip > GAP_NANOS || recentRoundTrip > SLOWED_NANOS;
    }

    boolean slowLink() {
        return slowLink;
    }

    boolean allows(int inFlight, int queued) {
        return inFlight == 0
                || queued >= WORTH_A_CALL
                || (slowLink && (inFlight < FREE_CALLS || System.nanoTime() - lastSentAt >= GAP_NANOS));
    }
}
