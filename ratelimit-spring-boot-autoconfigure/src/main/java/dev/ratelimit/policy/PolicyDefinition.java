package dev.ratelimit.policy;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a policy allows, apart from whom it applies to.
 *
 * @param plans each plan's rates, which replace {@code rates}; none means unlimited
 * @param burst the capacity of the one token bucket in {@code rates}, or 0 for its count
 * @param concurrency the most requests in flight per key, if that is limited
 * @param softLimit the fraction of a limit above which use is reported; 1 for never
 * @param share the fraction of each limit that this region enforces
 */
public record PolicyDefinition(
        String name,
        List<Rate> rates,
        Map<String, List<Rate>> plans,
        Algorithm algorithm,
        long burst,
        Duration maxWait,
        @Nullable Long concurrency,
        double softLimit,
        Mode mode,
        ZoneId zone,
        DistributionOptions distribution,
        BigDecimal share) {

    private static final long MAX_LOG_COUNT = 10_000;

    /**
     * The limits to enforce for a caller who is allowed {@code allowed}: the policy's own rates, a plan's or an
     * operator's.
     *
     * @throws IllegalArgumentException with the cause and the fix, if this policy cannot enforce them
     */
    public List<Limit> limits(List<Rate> allowed) {
        List<Limit> limits = new ArrayList<>();
        for (Rate rate : allowed) {
            limits.add(limit(rate));
        }
        if (concurrency != null) {
            limits.add(Limit.ofSlots(name, shareOf(concurrency), distribution));
        }
        return List.copyOf(limits);
    }

    /** Whether usage over this period can be counted with no limit on it. A bucket would drain, and a log grow. */
    public boolean canCountWithoutLimit(RatePeriod period) {
        return period.month()
                || algorithm == Algorithm.SLIDING_WINDOW
                || algorithm == Algorithm.SLIDING_COUNTER
                || algorithm == Algorithm.FIXED_WINDOW;
    }

    private Limit limit(Rate rate) {
        Algorithm used = rate.period().month() ? Algorithm.FIXED_WINDOW : algorithm;
        if (used == Algorithm.SLIDING_LOG && rate.count() > MAX_LOG_COUNT) {
            throw new IllegalArgumentException("sliding-log keeps an entry for each request, so its count is at most "
                    + MAX_LOG_COUNT + ". Lower it, or use sliding-window.");
        }
        long count = shareOf(rate.count());
        long capacity = used == Algorithm.TOKEN_BUCKET ? capacity(count, rate.period()) : count;
        if (count > 0 && Math.min(count, capacity) < distribution.shards()) {
            throw new IllegalArgumentException(
                    rate + " is too small to split over " + distribution.shards() + " shards. Use fewer shards.");
        }
        return Limit.of(name, used, new Rate(count, rate.period()), capacity, zone, distribution);
    }

    /** The burst grows and shrinks with the count, so that a larger plan never has a smaller bucket. */
    private long capacity(long count, RatePeriod period) {
        for (Rate own : rates) {
            if (burst > 0 && count > 0 && own.count() > 0 && own.period().equals(period)) {
                return Math.max(1, (long) Math.min(
                        (double) Rate.MAX_COUNT,
                        count == own.count() ? (double) burst : (double) count * burst / own.count()));
            }
        }
        return count;
    }

    /** Rounded down, so that the regions together never pass the whole. */
    private long shareOf(long whole) {
        long own = share.multiply(BigDecimal.valueOf(whole)).longValue();
        if (own == 0 && whole > 0 && share.signum() > 0) {
            throw new IllegalArgumentException(
                    "This region's share of " + whole + " is less than 1. Raise the count, or use a longer period.");
        }
        return own;
    }
}
