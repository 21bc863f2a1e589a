package dev.ratelimit.store;

/**
 * An account's usage as of now, counting the charge if that fits. Each {@link Meter} says what the numbers mean. They
 * are doubles because Lua's are: the same operations give the same bits in both.
 */
public record Reading(boolean fits, double stamp, double level, double extra) {}
