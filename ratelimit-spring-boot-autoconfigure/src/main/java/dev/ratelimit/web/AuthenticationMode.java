package dev.ratelimit.web;

/** What stands between the limiter's first filter and the application's handlers. */
public enum AuthenticationMode {
    /** No filter, so the user and the path are final at once and every policy is charged there. */
    NONE,
    /** Filters of the application's own, any of which may name the user, rewrite the path or answer the request. */
    FILTERS,
    /** Spring Security's filters, and perhaps others. */
    SPRING_SECURITY
}
