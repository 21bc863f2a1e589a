package dev.ratelimit.policy;

/** Whether a policy's refusals reach callers. */
public enum Mode {
    /** Refuse what is over the limit. */
    ENFORCE,
    /** Count and report, but refuse nothing and send no headers. */
    SHADOW,
    /** Do nothing. */
    OFF
}
