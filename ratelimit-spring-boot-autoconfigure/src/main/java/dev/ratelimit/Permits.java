package dev.ratelimit;

import org.jspecify.annotations.Nullable;

/** One part of a call to {@link RateLimiter#tryAcquireAll}. */
public record Permits(String policy, @Nullable String key, long cost) {

    public static Permits of(String policy, @Nullable String key, long cost) {
        return new Permits(policy, key, cost);
    }

    /** Leaves the key out, which may be a secret. */
    @Override
    public String toString() {
        return "Permits[policy=" + policy + ", cost=" + cost + "]";
    }
}
