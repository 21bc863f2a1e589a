package dev.ratelimit.store;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.DoubleStream;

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

    /** A log is changed in place, by a look too. A slot keeps its time, by which its holder will release it. */
    @Override
    boolean followClock(Limit limit, long now) {
        long ahead = entries.isEmpty() ? 0 : entries.lastKey() - now;
        if (ahead > CLOCK_TOLERANCE && !limit.slots()) {
            Map<Long, Long> moved = Map.copyOf(entries);
            entries.clear();
            moved.forEach((time, amount) -> entries.put(time - ahead, amount));
        }
        return false;
    }

    @Override
    void advance(Limit limit, long now) {
        long cutoff = now - limit.period().micros();
        while (!entries.isEmpty() && entries.firstKey() <= cutoff) {
            total -= entries.pollFirstEntry().getValue();
        }
        long newest = entries.isEmpty() || entries.lastKey() > now + CLOCK_TOLERANCE ? now : entries.lastKey();
        load((double) newest, (double) total, (double) now, NO_PAIRS);
    }

    @Override
    boolean fits(Limit limit, double threshold, long now) {
        if (threshold >= 0 && total > 0 && total >= threshold) {
            extra = timeOfOldest(total - (long) threshold);
        }
        return total <= threshold;
    }

    /** The time of the entry whose expiry frees {@code needed}, or at least one; the newest if that is far to seek. */
    private double timeOfOldest(long needed) {
        long freed = 0;
        Iterator<Map.Entry<Long, Long>> oldest = entries.entrySet().iterator();
        for (int i = 0; i < LONGEST_SEARCH && oldest.hasNext(); i++) {
            Map.Entry<Long, Long> entry = oldest.next();
            freed += entry.getValue();
            if (freed >= needed) {
                return (double) entry.getKey();
            }
        }
        return stamp;
    }

    @Override
    void add(Limit limit, double amount, long time, long now) {
        long dated = Math.min(time, now + CLOCK_TOLERANCE);
        if (amount > 0 && dated > now - limit.period().micros()) {
            stamp = total == 0 ? (double) dated : Math.max(stamp, (double) dated);
            change(dated, (long) amount);
        }
    }

    /** Usage that is written afterwards, or put back, is only roughly dated. So a rate's refund also takes from others. */
    @Override
    void refund(Limit limit, double amount, long time, long drainedAt, long now) {
        if (time <= now - limit.period().micros() || entries.isEmpty()) {
            return;
        }
        if (limit.slots()) {
            change(inferred && !entries.containsKey(time) ? entries.firstKey() : time, (long) -amount);
            return;
        }
        long wanted = total - (long) amount;
        while (total > wanted && !entries.isEmpty()) {
            change(requireNonNullElse(entries.ceilingKey(time), entries.firstKey()), wanted - total);
        }
    }

    private void change(long time, long by) {
        long before = entries.getOrDefault(time, 0L);
        long after = Math.max(0, before + by);
        total += after - before;
        level = (double) total;
        if (after == 0) {
            entries.remove(time);
        } else {
            entries.put(time, after);
        }
    }

    /** Redis returns only the sum, so what it has gained is taken to be new, and what it has lost to be oldest. */
    @Override
    void update(CounterState later) {
        long wanted = (long) later.level;
        change((long) later.stamp, Math.max(0, wanted - total));
        while (total > wanted && !entries.isEmpty()) {
            change(entries.firstKey(), wanted - total);
        }
        super.update(later);
    }

    @Override
    CounterState copy(Limit limit) {
        SlidingLog copy = new SlidingLog();
        copy.load(stamp, (double) total, extra, NO_PAIRS);
        copy.entries.putAll(entries);
        copy.total = total;
        copy.credits = credits;
        copy.inferred = true;
        return copy;
    }

    @Override
    public double[] toNumbers() {
        return entries.entrySet().stream()
                .flatMapToDouble(entry -> DoubleStream.of(entry.getKey(), entry.getValue()))
                .toArray();
    }

    @Override
    public void load(double[] numbers) {
        for (int i = 0; i < numbers.length; i += 2) {
            change((long) numbers[i], (long) numbers[i + 1]);
        }
    }

    @Override
    List<History.Entry> entries(Limit limit) {
        return entries.descendingMap().entrySet().stream()
                .map(entry -> new History.Entry(entry.getKey(), (double) entry.getValue()))
                .toList();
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
    long resetAtOnceSpent(Limit limit, long nextPermitAt, long resetAt) {
        return limit.slots() ? resetAt : firstUsefulTime(limit, nextPermitAt, resetAt);
    }

    @Override
    public long expiresAt(Limit limit, long now) {
        return Math.max(now, (long) stamp) + limit.period().micros();
    }
}
