package dev.ratelimit;

import java.time.Instant;

/**
 * Where a caller stands under one limit.
 *
 * @param period as a limit is written, such as {@code m}, {@code 15m} or {@code month}; or {@code concurrency}
 * @param limit {@link Long#MAX_VALUE} where usage is only counted, as is {@code remaining} then
 * @param used it can be above the limit, after a debt or a downgrade. In a past period it includes what credits paid for
 * @param remaining in the present period it includes the credits
 * @param resetAt when the window ends, or the allowance is back
 * @param degraded whether the figures may be wrong, because Redis or the caller's limits could not be reached
 */
public record Usage(String period, long limit, long used, long remaining, Instant resetAt, boolean degraded) {}
