package dev.ratelimit.policy;

/** What a policy does while Redis is unusable. */
public enum OnFailure {
    /** Each instance goes on from what it knew, and spends its share of what was left. */
    LOCAL,
    /** Allow everything. */
    OPEN,
    /** Refuse everything, with 503. */
    CLOSED
}
