package dev.ratelimit;

import java.time.Instant;

/**
 * The application event for a key that starts being refused or passes its soft limit. Each instance publishes it at
 * most once per key and period of the limit, on a thread of its own.
 *
 * @param key the caller's key as it was given, which may be a secret
 * @param period the limit that ran out, as in {@link Usage#period}
 */
public record RateLimitEvent(
        Type type, String policy, String key, long limit, long remaining, Instant resetAt, String period) {

    /** What happened to the key. */
    public enum Type {
        REFUSED,
        SOFT_LIMIT_PASSED,
        /**
         * By the policy's {@code ban}, or by a block. One instance publishes it, and {@code resetAt} is the ban's end.
         */
        BANNED
    }

    /** Leaves the key out, because events get logged. */
    @Override
    public String toString() {
        return "RateLimitEvent[" + type + ", policy=" + policy + "]";
    }
}
