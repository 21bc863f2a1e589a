package dev.ratelimit.benchmarks.measure;

import java.time.Duration;

/**
 * How long to measure.
 *
 * @param round how long one contender runs before the next has its turn
 * @param warmUp the longest that one scenario waits for its rates to become steady
 */
public record Timing(int rounds, Duration round, Duration warmUp) {}
