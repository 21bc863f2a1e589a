package dev.ratelimit.benchmarks.contenders;

import java.time.Duration;

/**
 * What a contender must enforce, and where.
 *
 * @param namespace the prefix of its Redis keys
 * @param threeLimits by user, by address and globally, instead of by user alone
 * @param allowance what one user or address may send in a {@link #PERIOD}; the global limit is always {@link #AMPLE}
 */
public record Setup(String storeUrl, boolean cluster, String namespace, boolean threeLimits, long allowance) {

    /** Long enough that a spent key stays spent. */
    public static final Duration PERIOD = Duration.ofDays(1);

    /** An allowance that no run uses up. */
    public static final long AMPLE = 1_000_000_000;

    /** An allowance that is used up at once. */
    public static final long TIGHT = 200;

    public static Setup withoutRedis(long allowance) {
        return new Setup("", false, "app", false, allowance);
    }
}
