package dev.ratelimit.policy;

/** Where a policy's decisions are made. */
public enum Consistency {
    /** Every decision is made in Redis. */
    EXACT,
    /** Instances take slices of the allowance from Redis and spend them locally. */
    LEASED,
    /** A key that is far from its limit is admitted at once, and reported to Redis afterwards. */
    EVENTUAL
}
