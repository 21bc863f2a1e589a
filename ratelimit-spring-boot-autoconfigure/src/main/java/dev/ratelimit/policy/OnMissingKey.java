package dev.ratelimit.policy;

/** What a null or blank key means. */
public enum OnMissingKey {
    /** Count by address; outside a request, in one shared bucket. */
    IP,
    /** Do not apply the policy. */
    SKIP,
    /** Answer 400. */
    REJECT
}
