package dev.ratelimit.policy;

import java.time.ZoneId;
import java.time.ZoneOffset;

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
        Span period,
        long capacity,
        ZoneId zone,
        Sharing sharing,
        boolean slots) {

    /** How long a slot outlives its last renewal, and so its instance. */
    public static final Span SLOT_LIFE = Span.of(20 * Span.SECOND);

    public static Limit of(String policy, Algorithm algorithm, Rate rate, long capacity, ZoneId zone, Sharing sharing) {
        String name = policy + ":" + algorithm.code + ":" + rate.period();
        return new Limit(name, algorithm, rate.count(), rate.period(), capacity, zone, sharing, false);
    }

    /** A slot is an entry in a sliding log, which its holder keeps young and takes out at the end. */
    public static Limit ofSlots(String policy, long count, Sharing sharing) {
        return new Limit(
                policy + ":slots", Algorithm.SLIDING_LOG, count, SLOT_LIFE, count, ZoneOffset.UTC, sharing, true);
    }

    /** One of {@code parts} limits that add up to this one. */
    public Limit part(int index, int parts) {
        long ownCount = count / parts + (index < count % parts ? 1 : 0);
        long ownCapacity = capacity / parts + (index < capacity % parts ? 1 : 0);
        return new Limit(name, algorithm, ownCount, period, ownCapacity, zone, sharing, slots);
    }

    /** Whether a store can promise a later turn, so that a waiting request need not ask again. */
    public boolean booksTurns() {
        return (algorithm == Algorithm.TOKEN_BUCKET || algorithm == Algorithm.LEAKY_BUCKET) && !sharing.divided();
    }

    @Override
    public String toString() {
        return slots ? count + " at once" : count + "/" + period;
    }
}
