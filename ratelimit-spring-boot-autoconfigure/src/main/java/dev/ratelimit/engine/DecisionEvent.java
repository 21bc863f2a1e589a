package dev.ratelimit.engine;

/** Something that happened under a policy. */
public enum DecisionEvent {
    /** It had room, and so had every other policy in the decision. */
    ALLOWED,
    REFUSED,
    /** A policy in shadow mode would have refused. */
    SHADOW_REFUSED,
    /** Refused because Redis is unusable and the policy fails closed. */
    UNAVAILABLE,
    /** Refused because this instance is overloaded. */
    SHED,
    /** A key has been banned or blocked. */
    BANNED,
    /** Decided without Redis. */
    FALLBACK,
    /** Allowed above the soft limit. */
    SOFT_LIMIT,
    /** Refused again, before the wait that it was told had passed. */
    EARLY_RETRY,
    MISSING_KEY,
    /** The {@code plan} expression named none of the policy's plans. */
    UNKNOWN_PLAN,
    /** An expression threw. */
    EXPRESSION_ERROR,
    /** The policy's provider threw, gave a malformed answer, or had too many look-ups waiting. */
    PROVIDER_ERROR
}
