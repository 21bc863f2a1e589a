package dev.ratelimit.store.memory;

import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Meter;
import dev.ratelimit.store.Reading;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;

/** A sliding log: the amount taken at each time. Its twin is {@code log.lua}. */
final class LogCell extends Cell {

    /** As in the script, where a longer search would hold up every other decision. */
    private static final int LONGEST_SEARCH = 256;

    private final TreeMap<Long, Long> entries = new TreeMap<>();
    private long total;

    @Override
    Reading read(Charge charge, long now) {
        long cutoff = now - charge.limit().period().micros();
        while (!entries.isEmpty() && entries.firstKey() <= cutoff) {
            total -= entries.pollFirstEntry().getValue();
        }
        long newest = entries.isEmpty() ? now : entries.lastKey();
        double room = Meter.of(charge.limit()).room(charge);
        boolean asks = charge.action().asks();
        boolean fits = !asks || total <= room;
        long blocking = asks && room >= 0 && total >= room ? timeOfOldest(total - (long) room, newest) : now;
        boolean adds = fits && charge.action() != Action.PEEK;
        return adds
                ? new Reading(
                        true, (double) Math.max(now, newest), (double) (total + charge.amount()), (double) blocking)
                : new Reading(fits, (double) newest, (double) total, (double) blocking);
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
    long commit(Charge charge, Reading reading, long now) {
        if (charge.amount() < 0 || charge.action() == Action.RENEW) {
            change(charge.stamp(), -Math.abs(charge.amount()));
        }
        if (charge.amount() > 0) {
            change((long) reading.stamp(), charge.amount());
        }
        return (long) reading.stamp() + charge.limit().period().micros();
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

    /** In powers of two, so that the cache seldom has to hear of a change. */
    @Override
    int bytes() {
        return 256 + 128 * Integer.highestOneBit(entries.size());
    }
}
