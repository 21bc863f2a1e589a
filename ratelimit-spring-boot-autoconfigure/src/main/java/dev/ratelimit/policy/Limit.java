package dev.ratelimit.policy;

/**
 * One thing that a store enforces: a rate under an algorithm, or a number of concurrency slots.
 *
 * @param name what its usage is stored under. It leaves the count out, so that usage outlives a change of count or plan
 * @param capacity the most that can be spent at once
 * @param slots whether it counts requests in flight
 */
public record Limit(
        String name,
        Algorithm algorithm,
        long count,
        RatePeriod period,
        long capacity,
        Renewal renewal,
        DistributionOptions distribution,
        boolean slots) {

    /** How long a slot outlives its last renewal, and so its instance. */
    public static final RatePeriod SLOT_LIFE = RatePeriod.of(20 * RatePeriod.SECOND);

    /** Stands for the limit of an unlimited plan. No store is asked about it. */
    public static final Limit UNLIMITED = new Limit(
            "",
            Algorithm.SLIDING_WINDOW,
            Long.MAX_VALUE,
            SLOT_LIFE,
            Long.MAX_VALUE,
            Renewal.UTC,
            DistributionOptions.DEFAULT,
            false);

    public static Limit of(
            String policy,
            Algorithm algorithm,
            Rate rate,
            long capacity,
            Renewal renewal,
            DistributionOptions distribution) {
        String name = policy + ":" + algorithm.code + ":" + rate.period();
        return new Limit(name, algorithm, rate.count(), rate.period(), capacity, renewal, distribution, false);
    }

    /** A slot is an entry in a sliding log, which its holder renews and finally removes. */
    public static Limit ofSlots(String policy, long count, DistributionOptions distribution) {
        return new Limit(
                policy + ":slots", Algorithm.SLIDING_LOG, count, SLOT_LIFE, count, Renewal.UTC, distribution, true);
    }

    /** One of {@code parts} limits that add up to this one. */
    public Limit part(int index, int parts) {
        long ownCount = count / parts + (index < count % parts ? 1 : 0);
        long ownCapacity = capacity / parts + (index < capacity % parts ? 1 : 0);
        return new Limit(name, algorithm, ownCount, period, ownCapacity, renewal, distribution, slots);
    }

    /** The name under which format 1 kept a sliding window's usage, as two counters. */
    public String formerName() {
        int code = name.lastIndexOf(":" + algorithm.code + ":");
        return name.substring(0, code) + ":" + Algorithm.SLIDING_COUNTER.code + name.substring(code + 3);
    }

    /** The same limit, counted apart under a longer name. */
    public Limit countedApart(String suffix) {
        return new Limit(name + ":" + suffix, algorithm, count, period, capacity, renewal, distribution, slots);
    }

    /** Whether its usage is counted, and never refused. */
    public boolean isMeter() {
        return count == Rate.MAX_COUNT;
    }

    /** Its name among its policy's limits, for the application; empty for one that allows everything or nothing. */
    public String periodName() {
        return slots ? "concurrency" : isUnlimited() || count == 0 ? "" : period.toString();
    }

    public boolean isUnlimited() {
        return count == UNLIMITED.count;
    }

    /** Whether a store can promise a later turn, so that a waiting request need not ask again. */
    public boolean booksTurns() {
        return (algorithm == Algorithm.TOKEN_BUCKET || algorithm == Algorithm.LEAKY_BUCKET) && !distribution.divided();
    }

    @Override
    public String toString() {
        return slots ? count + " at once" : new Rate(count, period).toString();
    }
}
