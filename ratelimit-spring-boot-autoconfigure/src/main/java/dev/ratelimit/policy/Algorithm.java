package dev.ratelimit.policy;

/** How a limit counts. The script knows these by position. */
public enum Algorithm {
    /** Never more than the count in any rolling period, in bounded state. */
    SLIDING_WINDOW("ws"),
    /** Starts full, refills evenly, and allows a burst. */
    TOKEN_BUCKET("tb"),
    /** Spaces requests evenly, holding each until its turn. */
    LEAKY_BUCKET("lb"),
    /** One counter, aligned to the clock. */
    FIXED_WINDOW("fw"),
    /** One entry a request: exact over every window. */
    SLIDING_LOG("sl"),
    /** Two counters that estimate a rolling period. */
    SLIDING_COUNTER("sw");

    /** Part of the stored format. */
    final String code;

    Algorithm(String code) {
        this.code = code;
    }
}
