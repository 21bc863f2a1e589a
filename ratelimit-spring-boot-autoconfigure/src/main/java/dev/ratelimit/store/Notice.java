package dev.ratelimit.store;

import dev.ratelimit.key.KeyDigest;

/**
 * Tells other instances that what they remember of one key is out of date.
 *
 * @param name that of the {@link LimitState}
 * @param at when it changed, on the shared store's clock
 */
public record Notice(String name, KeyDigest key, long at) {}
