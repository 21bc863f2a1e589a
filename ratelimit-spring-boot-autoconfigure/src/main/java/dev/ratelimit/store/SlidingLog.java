package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;

/**
 * The amount taken at each time. The three numbers summarise the entries: {@code level} is their sum, {@code stamp} the
 * time of the newest, and {@code extra} the time of the one that must expire before there is room. Redis keeps its
 * entries by {@code log.lua}, and returns only the summary.
 */
final class SlidingLog extends CounterState {

    /** As in the script, where a longer search would hold up every other decision. */
    private static final int LONGEST_SEARCH = 256;

    private final TreeMap<Long, Long> entries = new TreeMap<>();
    private long total;

    @Override
    boolean step(Charge charge, long now) {
        long cutoff = now - charge.limit().period().micros();
        while (!entries.isEmpty() && entries.firstKey() <= cutoff) {
            total -= entries.pollFirstEntry().getValue();
        }
        long newest = entries.isEmpty() ? now : entries.lastKey();
        double threshold = charge.threshold();
        boolean full = charge.action().asks() && threshold >= 0 && total >= threshold;
        boolean fits = fits(charge, (double) total);
        boolean adds = fits && charge.action() != Action.PEEK;
        load((double) (adds ? Math.max(now, newest) : newest), total + added(charge, fits), (double)
                (full ? timeOfOldest(total - (long) threshold, newest) : now));
        return fits;
    }

    /** The time of the entry whose expiry frees {@code needed}, or at least one; the newest if that is far to seek. */
    private long timeOfOldest(long needed, long newest) {
        long freed = 0;
        Iterator<Map.Entry<Long, Long>> oldest = entries.entrySet().iterator();
        for (int i = 0; i < LONGEST_SEARCH && oldest.hasNext(); i++) {
            Map.Entry<Long, Long> entry = oldest.next();
            freed += entry.getValue();
            if (freed >= needed) {
                return entry.getKey();
            }
        }
        return newest;
    }

    @Override
    void updateEntries(Charge charge) {
        if (charge.amount() < 0 || charge.action() == Action.RENEW) {
            change(charge.stamp, -Math.abs(charge.amount()));
        }
        if (charge.amount() > 0) {
            change((long) stamp, charge.amount());
        }
        charge.state().updateWeight();
    }

    private void change(long time, long by) {
        long before = entries.getOrDefault(time, 0L);
        long after = Math.max(0, before + by);
        total += after - before;
        if (after == 0) {
            entries.remove(time);
        } else {
            entries.put(time, after);
        }
    }

    /** In powers of two, so that the budget seldom has to hear of a change. */
    @Override
    int entryBytes() {
        return 64 + 128 * Integer.highestOneBit(entries.size());
    }

    @Override
    long waitFor(double threshold, Limit limit, long now) {
        // A slot comes free when work ends, which nobody can foresee.
        return limit.slots() ? RatePeriod.SECOND : (long) extra + limit.period().micros() - now;
    }

    @Override
    long resetAt(Limit limit, long now) {
        return limit.slots() || level == 0 ? now : (long) stamp + limit.period().micros();
    }

    @Override
    long expiresAt(Charge charge) {
        return (long) stamp + charge.limit().period().micros();
    }
}
