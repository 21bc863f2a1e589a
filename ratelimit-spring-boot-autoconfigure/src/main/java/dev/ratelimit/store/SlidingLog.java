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

    /** Whether the entries are inferred from Redis's sums, so that a slot's own time may not be among them. */
    private boolean inferred;

    /** A log is changed in place, by a look too, so {@link #step} does this. */
    @Override
    void followClock(Limit limit, long now) {}

    @Override
    void advance(Limit limit, long now) {
        long cutoff = now - limit.period().micros();
        while (!entries.isEmpty() && entries.firstKey() <= cutoff) {
            total -= entries.pollFirstEntry().getValue();
        }
    }

    @Override
    boolean step(Charge charge, long now) {
        long ahead = entries.isEmpty() ? 0 : entries.lastKey() - now;
        // A slot keeps its time, by which its holder will release it.
        if (ahead > CLOCK_TOLERANCE && !charge.limit().slots()) {
            Map<Long, Long> moved = Map.copyOf(entries);
            entries.clear();
            moved.forEach((time, amount) -> entries.put(time - ahead, amount));
        }
        advance(charge.limit(), now);
        long newest = entries.isEmpty() || ahead > CLOCK_TOLERANCE ? now : entries.lastKey();
        long time = timeOf(charge, now);
        double threshold = charge.threshold();
        boolean full = charge.action().asks() && threshold >= 0 && total >= threshold;
        boolean fits = fits(charge, (double) total);
        boolean adds = fits && charge.action() != Action.PEEK;
        load(
                (double) (!adds ? newest : time < now ? time : Math.max(now, newest)),
                total + added(charge, fits),
                (double) (full ? timeOfOldest(total - (long) threshold, newest) : now),
                NO_PAIRS);
        return fits;
    }

    /** Redis returns only the sum, so what it has gained is taken to be new, and what it has lost to be oldest. */
    @Override
    void update(CounterState later) {
        super.update(later);
        change((long) stamp, Math.max(0, (long) level - total));
        while (total > level && !entries.isEmpty()) {
            change(entries.firstKey(), (long) level - total);
        }
    }

    @Override
    CounterState copy(Limit limit) {
        SlidingLog copy = new SlidingLog();
        copy.load(stamp, (double) total, extra, NO_PAIRS);
        copy.entries.putAll(entries);
        copy.total = total;
        copy.inferred = true;
        return copy;
    }

    @Override
    double used(Limit limit, long now) {
        return (double) total;
    }

    @Override
    long remaining(Charge charge, long now) {
        return charge.limit().count() - (long) level;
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
            boolean anySlot =
                    inferred && charge.limit().slots() && !entries.isEmpty() && !entries.containsKey(charge.stamp);
            change(anySlot ? entries.firstKey() : charge.stamp, -Math.abs(charge.amount()));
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
    long resetAtOnceSpent(Charge charge) {
        return charge.limit().slots() ? charge.resetAt : firstUsefulTime(charge);
    }

    @Override
    long expiresAt(Limit limit, long now) {
        return Math.max(now, (long) stamp) + limit.period().micros();
    }
}
