package dev.ratelimit;

import org.jspecify.annotations.Nullable;

/**
 * Looks up a caller's limits in the application's own data. Name the bean in a policy's {@code provider}.
 *
 * <p>It runs on the limiter's own threads, once for a key however many requests arrive, and may block. Its answers are
 * cached for {@code provider-ttl}; see {@link RateLimiter#invalidate}. If it throws, its last answer stands.
 */
@FunctionalInterface
public interface LimitProvider {

    /** The key's limits, or null for the policy's own. */
    @Nullable
    Limits find(String policy, String key);
}
