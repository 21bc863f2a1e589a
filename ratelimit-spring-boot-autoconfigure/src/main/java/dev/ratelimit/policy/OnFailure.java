package dev.ratelimit.policy;

/** What a policy does while Redis is unusable. */
public enum OnFailure {
    /** Each instance enforces the whole limit alone. */
    LOCAL,
    /** Allow everything. */
    OPEN,
    /** Refuse everything, with 503. */
    CLOSED
}
