package dev.ratelimit.policy;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What a policy allows, apart from whom it applies to.
 *
 * @param own what a caller with no plan may use
 * @param burst the capacity of the one token bucket in {@code own}, or 0 for its count
 * @param softLimit the fraction of a limit above which use is reported; 1 for never
 * @param share the fraction of each limit that this region enforces
 * @param adaptive whether each instance finds its own concurrency, in place of any allowance
 * @param bans how long each offence is banned for; the last repeats
 * @param showsKeys whether its keys are no secret
 */
public record PolicyDefinition(
        String name,
        Allowance own,
        Map<String, Allowance> plans,
        Algorithm algorithm,
        long burst,
        Duration maxWait,
        double softLimit,
        Mode mode,
        DistributionOptions distribution,
        BigDecimal share,
        boolean adaptive,
        List<Duration> bans,
        boolean showsKeys) {

    /** The value of {@code concurrency} with which each instance finds its own. */
    public static final String ADAPTIVE = "adaptive";

    public static final long MAX_CONCURRENCY = 1_000_000;

    private static final long MAX_LOG_COUNT = 10_000;

    public List<Rate> rates() {
        return own.rates();
    }

    /** Whether it or one of its plans limits requests in flight. */
    public boolean hasConcurrency() {
        return adaptive
                || own.concurrency() != null
                || plans.values().stream().anyMatch(plan -> plan.concurrency() != null);
    }

    /**
     * The limits that enforce an allowance: the policy's own, a plan's, a provider's or an operator's. An unlimited one
     * still counts the policy's months and years, so that its usage can be shown and billed.
     *
     * @throws IllegalArgumentException with the cause and the fix, if this policy cannot enforce it
     */
    public List<Limit> limits(Allowance allowance) {
        if (adaptive) {
            return List.of();
        }
        List<Limit> limits = new ArrayList<>();
        for (Rate rate : allowance.rates().isEmpty() ? rates() : allowance.rates()) {
            if (!allowance.rates().isEmpty() && rate.count() < Rate.MAX_COUNT) {
                limits.add(limit(rate, allowance.renewal()));
            } else if (!allowance.rates().isEmpty() || rate.period().calendar()) {
                limits.add(meter(rate.period(), allowance.renewal()));
            }
        }
        long longest = limits.stream()
                .mapToLong(limit -> limit.period().micros())
                .max()
                .orElse(0);
        limits.replaceAll(limit -> billed(limit, limit.period().micros() == longest));
        Long slots = allowance.concurrency();
        if (slots != null) {
            if (slots < 0 || slots > MAX_CONCURRENCY) {
                throw new IllegalArgumentException(
                        "The concurrency is out of range. Use 0 to " + MAX_CONCURRENCY + ".");
            }
            limits.add(Limit.ofSlots(
                    name, shareOf(slots), distribution.with(distribution.onFailure(), Consistency.EXACT, 1)));
        }
        return List.copyOf(limits);
    }

    /**
     * It refuses nobody, so a request waits for it only where it is billed from. In shadow mode nobody waits, and it can be
     * exact. A bucket would drain its usage, and a log keep too much.
     */
    private Limit meter(RatePeriod period, Renewal renewal) {
        boolean keepsAlgorithm =
                !period.calendar() && (algorithm == Algorithm.SLIDING_WINDOW || algorithm == Algorithm.SLIDING_COUNTER);
        return Limit.of(
                name,
                keepsAlgorithm ? algorithm : Algorithm.FIXED_WINDOW,
                new Rate(Rate.MAX_COUNT, period),
                Rate.MAX_COUNT,
                renewal,
                distribution.with(
                        OnFailure.LOCAL,
                        distribution.inDatabase() || mode == Mode.SHADOW
                                ? distribution.consistency()
                                : Consistency.EVENTUAL,
                        distribution.shards()));
    }

    /** Credits stand in for the longest limit, where that is known and counts permits. Months and years have a history. */
    private Limit billed(Limit limit, boolean longest) {
        boolean spendsCredits = longest && !limit.renewal().guessed() && limit.algorithm() != Algorithm.LEAKY_BUCKET;
        return (spendsCredits || limit.period().calendar()) && !distribution.divided()
                ? limit.with(new Limit.Billing(name, showsKeys, spendsCredits))
                : limit;
    }

    private Limit limit(Rate rate, Renewal renewal) {
        Algorithm used = rate.period().calendar() ? Algorithm.FIXED_WINDOW : algorithm;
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
        return Limit.of(name, used, new Rate(count, rate.period()), capacity, renewal, distribution);
    }

    /** The burst grows and shrinks with the count, so that a larger plan never has a smaller bucket. */
    private long capacity(long count, RatePeriod period) {
        for (Rate configured : rates()) {
            if (burst > 0
                    && count > 0
                    && configured.count() > 0
                    && configured.period().equals(period)) {
                return Math.max(1, (long) Math.min(
                        (double) Rate.MAX_COUNT,
                        count == configured.count() ? (double) burst : (double) count * burst / configured.count()));
            }
        }
        return count;
    }

    /** Rounded down, so that the regions together never pass the whole. */
    private long shareOf(long whole) {
        long part = share.multiply(BigDecimal.valueOf(whole)).longValue();
        if (part == 0 && whole > 0 && share.signum() > 0) {
            throw new IllegalArgumentException(
                    "This region's share of " + whole + " is less than 1. Raise the count, or use a longer period.");
        }
        return part;
    }
}
