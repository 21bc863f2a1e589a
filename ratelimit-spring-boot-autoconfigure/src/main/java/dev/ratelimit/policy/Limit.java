package dev.ratelimit.policy;

import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thing that a store enforces: a rate under an algorithm, or a number of concurrency slots.
 *
 * @param name what its usage is stored under. It leaves the count out, so that usage outlives a change of count or plan
 * @param capacity the most that can be spent at once
 * @param billing null unless it has a history or spends credits
 */
public record Limit(
        String name,
        Algorithm algorithm,
        long count,
        RatePeriod period,
        long capacity,
        Renewal renewal,
        DistributionOptions distribution,
        Kind kind,
        @Nullable Billing billing) {

    /** What is counted. */
    public enum Kind {
        RATE,
        /** Requests in flight. */
        SLOTS,
        /** Nothing: it refuses while the key is banned. */
        BAN
    }

    /**
     * How a limit's usage is accounted for.
     *
     * @param showsKeys whether its history may name callers by their text
     * @param spendsCredits whether a caller's credits pay for what no longer fits
     */
    public record Billing(String policy, boolean showsKeys, boolean spendsCredits) {}

    /** How long a slot outlives its last renewal, and so its instance. */
    public static final RatePeriod SLOT_LIFE = RatePeriod.of(20 * RatePeriod.SECOND);

    /** A reservation that nobody settles in this time counts as settled. */
    public static final RatePeriod RESERVATION_LIFE = RatePeriod.of(5 * RatePeriod.MINUTE);

    public Limit(
            String name,
            Algorithm algorithm,
            long count,
            RatePeriod period,
            long capacity,
            Renewal renewal,
            DistributionOptions distribution,
            Kind kind) {
        this(name, algorithm, count, period, capacity, renewal, distribution, kind, null);
    }

    /** The period is that in which a banned key has one event for its refusals. */
    public static Limit ofBans(String policy) {
        return new Limit(
                policy + ":ban",
                Algorithm.SLIDING_COUNTER,
                0,
                RatePeriod.of(RatePeriod.MINUTE),
                0,
                Renewal.UTC,
                DistributionOptions.DEFAULT,
                Kind.BAN);
    }

    public static Limit of(
            String policy,
            Algorithm algorithm,
            Rate rate,
            long capacity,
            Renewal renewal,
            DistributionOptions distribution) {
        String name = policy + ":" + algorithm.code + ":" + rate.period();
        return new Limit(name, algorithm, rate.count(), rate.period(), capacity, renewal, distribution, Kind.RATE);
    }

    /** A slot is an entry in a sliding log, which its holder renews and finally removes. */
    public static Limit ofSlots(String policy, long count, DistributionOptions distribution) {
        return new Limit(
                policy + ":slots",
                Algorithm.SLIDING_LOG,
                count,
                SLOT_LIFE,
                count,
                Renewal.UTC,
                distribution,
                Kind.SLOTS);
    }

    /** Counts how much of a policy's usage is reserved and not settled yet. It refuses nobody, and forgets a
     * reservation no later than these limits do. */
    public static Limit ofReservations(String policy, DistributionOptions distribution, List<Limit> limits) {
        RatePeriod life = limits.stream()
                .filter(limit -> !limit.slots())
                .map(Limit::period)
                .max(Comparator.comparingLong(RatePeriod::micros))
                .filter(longest -> longest.micros() < RESERVATION_LIFE.micros())
                .orElse(RESERVATION_LIFE);
        // A shard is asked apart from this count, which would otherwise lag and make its reservations look settled.
        boolean exact = distribution.consistency() == Consistency.EXACT || distribution.shards() > 1;
        Consistency consistency = exact ? Consistency.EXACT : Consistency.EVENTUAL;
        return new Limit(
                policy + ":reserved:" + life,
                Algorithm.SLIDING_WINDOW,
                Rate.MAX_COUNT,
                life,
                Rate.MAX_COUNT,
                Renewal.UTC,
                distribution.with(OnFailure.LOCAL, consistency, distribution.shards()),
                Kind.RATE);
    }

    Limit with(Billing other) {
        return new Limit(name, algorithm, count, period, capacity, renewal, distribution, kind, other);
    }

    public Limit withoutCredits() {
        return billing == null ? this : with(new Billing(billing.policy, billing.showsKeys, false));
    }

    /** One of {@code parts} limits that add up to this one. */
    public Limit part(int index, int parts) {
        long ownCount = count / parts + (index < count % parts ? 1 : 0);
        long ownCapacity = capacity / parts + (index < capacity % parts ? 1 : 0);
        DistributionOptions whole = distribution.with(distribution.onFailure(), distribution.consistency(), 1);
        return new Limit(name, algorithm, ownCount, period, ownCapacity, renewal, whole, kind);
    }

    /** Whether format 1 had this limit, under its {@link #formerName}. */
    public boolean hasFormerName() {
        return algorithm == Algorithm.SLIDING_WINDOW && name.contains(":ws:");
    }

    /** The name under which format 1 kept a sliding window's usage, as two counters. */
    public String formerName() {
        int code = name.lastIndexOf(":" + algorithm.code + ":");
        return name.substring(0, code) + ":" + Algorithm.SLIDING_COUNTER.code + name.substring(code + 3);
    }

    /** The same limit, counted apart under a longer name. */
    public Limit countedApart(String suffix) {
        return new Limit(name + ":" + suffix, algorithm, count, period, capacity, renewal, distribution, kind);
    }

    /** Whether it is a policy's {@link #ofReservations count of reservations}. */
    public boolean countsReservations() {
        return isMeter() && name.contains(":reserved:");
    }

    public boolean slots() {
        return kind == Kind.SLOTS;
    }

    public boolean isBan() {
        return kind == Kind.BAN;
    }

    /** Whether its usage is counted, and never refused.  */
    public boolean isMeter() {
        return count == Rate.MAX_COUNT;
    }

    /** Its name among its policy's limits, for the application. */
    public String periodName() {
        return slots() ? "concurrency" : isBan() ? "" : period.toString();
    }

    /** Whether a store can promise a later turn, so that a waiting request need not ask again. */
    public boolean booksTurns() {
        return (algorithm == Algorithm.TOKEN_BUCKET || algorithm == Algorithm.LEAKY_BUCKET) && !distribution.divided();
    }

    @Override
    public String toString() {
        return slots() ? count + " at once" : new Rate(count, period).toString();
    }
}
