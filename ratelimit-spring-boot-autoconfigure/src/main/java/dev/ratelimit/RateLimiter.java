package dev.ratelimit;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Applies a named policy from any code, with the same counts as the filter and {@link RateLimited}. The caller gives
 * the key, so the policy's {@code key}, {@code when} and {@code refund-when} are not evaluated; a null or blank key
 * follows {@code on-missing-key}.
 *
 * <p>An unknown policy, or a negative cost, is an {@link IllegalArgumentException}. Trouble with the store
 * throws only from {@link #grant}, {@link #credits} and {@link #history}.
 */
public interface RateLimiter {

    /** Spends the policy's cost (1, if that depends on a request) when it fits, waiting at most {@code max-wait}. */
    Decision tryAcquire(String policy, @Nullable String key);

    /** Spends {@code cost} when all of it fits, waiting at most {@code max-wait}. */
    Decision tryAcquire(String policy, @Nullable String key, long cost);

    /** As {@link #tryAcquire(String, String, long)}, without blocking the caller. */
    CompletionStage<Decision> tryAcquireAsync(String policy, @Nullable String key, long cost);

    /**
     * Spends under several policies, all or nothing. Costs for the same policy and key add up.
     *
     * @throws IllegalArgumentException if there are none, or more than 100
     */
    Decision tryAcquireAll(Permits... permits);

    /**
     * Tells what is left, and whether a cost of 1 would fit, now or in a turn that a bucket would book. Spends nothing.
     */
    Decision peek(String policy, @Nullable String key);

    /** Lists each of the key's limits, with what is used and left, whatever the policy's mode. Spends nothing. */
    List<Usage> usage(String policy, @Nullable String key);

    /**
     * The same for the caller of the current request, as the policy's {@code key} resolves it.
     *
     * @throws IllegalStateException if the calling thread has no request
     */
    List<Usage> usage(String policy);

    /**
     * Gives the key its whole allowance back, and lifts its ban, though not a block. An address is freed wherever the
     * policy can count by address.
     *
     * @return false if Redis could not be told, or the policy's provider has not said which limits the key has
     */
    boolean reset(String policy, @Nullable String key);

    /**
     * The same for the caller of the current request, as the policy's {@code key} resolves it.
     *
     * @throws IllegalStateException if the calling thread has no request
     */
    boolean reset(String policy);

    /**
     * Refuses the key under this policy, on every instance, for at least this long. An address is blocked wherever the
     * policy can count by address.
     *
     * @return false if Redis could not be told yet; this instance blocks the key meanwhile
     * @throws IllegalArgumentException if the duration is not positive, the key is blank, or no text can name one of
     *     the policy's callers, as when its key has several parts
     */
    boolean block(String policy, String key, Duration duration);

    /**
     * Lifts the key's block or ban, and forgets its offences. After a ban it also resets the usage, which would
     * otherwise ban the key again.
     *
     * @return false if Redis could not be told yet
     */
    boolean unblock(String policy, String key);

    /**
     * Has every instance ask the policy's {@link LimitProvider} about this key again: within two seconds, at the
     * default {@code ratelimit.redis.poll-interval}.
     *
     * @throws IllegalArgumentException if the policy has no provider, or the key is blank
     */
    void invalidate(String policy, String key);

    /**
     * Adds credits, which are spent once the policy's longest limit has run out, and never expire. A negative amount
     * takes credits back, down to 0. It commits by itself, whatever becomes of the caller's transaction.
     *
     * @param grantId makes it safe to repeat: a key gets each grant once under a policy
     * @return whether this call made the grant
     * @throws IllegalStateException if the policy counts in Redis; or the database did not answer, so that the call must be repeated
     */
    boolean grant(String policy, String key, long amount, String grantId);

    /** The key's balance of credits. It throws as {@link #grant} does. */
    long credits(String policy, String key);

    /** The key's usage in the months and years that have ended, the newest first. It throws as {@link #grant} does. */
    List<Usage> history(String policy, String key);
}
