package dev.ratelimit.actuate;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The most frequent callers of this minute and the last, by the Space-Saving algorithm over a sample. A newcomer takes
 * the place and the rank of the lowest entry, so a caller with more than 1 in {@link #PLACES} of the sample is never
 * pushed out, however many others there are.
 *
 * <p>Up to {@link #SAMPLES_A_SECOND} every request is counted. Above that one in {@link #stride} is, with that weight,
 * and the rest cost one random number. A request never waits: if another is being counted, it goes uncounted.
 */
final class TopKeys {

    static final int PLACES = 64;
    private static final int SAMPLES_A_SECOND = 256;
    private static final int LONGEST_STRIDE = 1 << 20;

    private final ReentrantLock lock = new ReentrantLock();
    private final List<Entry> entries = new ArrayList<>();

    /** A power of two. */
    private volatile int stride = 1;

    private int samples;
    private long weightThisSecond;

    /** A caller and about how many requests it made. */
    record Count(ClientKey caller, long requests) {}

    void offer(ClientKey caller) {
        int weight = stride;
        if ((weight == 1 || (ThreadLocalRandom.current().nextInt() & (weight - 1)) == 0) && lock.tryLock()) {
            try {
                count(caller, weight);
            } finally {
                lock.unlock();
            }
        }
    }

    private void count(ClientKey caller, int weight) {
        weightThisSecond += weight;
        if (++samples > SAMPLES_A_SECOND) {
            samples = SAMPLES_A_SECOND / 2;
            stride = Math.min(LONGEST_STRIDE, weight * 2);
        }
        int hash = caller.hashCode();
        int lowest = 0;
        long lowestRank = Long.MAX_VALUE;
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            if (entry.hash == hash && entry.caller.equals(caller)) {
                entry.thisMinute += weight;
                return;
            }
            if (entry.rank() < lowestRank) {
                lowest = i;
                lowestRank = entry.rank();
            }
        }
        if (entries.size() < PLACES) {
            entries.add(new Entry(caller, weight - 1));
        } else {
            entries.set(lowest, new Entry(caller, lowestRank + weight - 1));
        }
    }

    void nextSecond(boolean nextMinute) {
        lock.lock();
        try {
            stride = (int) Math.min(LONGEST_STRIDE, Long.highestOneBit(weightThisSecond * 2 / SAMPLES_A_SECOND | 1));
            samples = 0;
            weightThisSecond = 0;
            if (nextMinute) {
                entries.removeIf(entry -> entry.thisMinute == 0);
                entries.forEach(Entry::nextMinute);
            }
        } finally {
            lock.unlock();
        }
    }

    List<Count> top(int most) {
        List<Count> counts = all();
        counts.sort(Comparator.comparingLong(Count::requests).reversed());
        return counts.subList(0, Math.min(most, counts.size()));
    }

    @Nullable
    ClientKey find(KeyDigest key) {
        return all().stream()
                .map(Count::caller)
                .filter(caller -> caller.digest().equals(key))
                .findAny()
                .orElse(null);
    }

    private List<Count> all() {
        lock.lock();
        try {
            List<Count> counts = new ArrayList<>(entries.size());
            entries.forEach(entry -> counts.add(new Count(entry.caller, entry.thisMinute + entry.lastMinute)));
            return counts;
        } finally {
            lock.unlock();
        }
    }

    private static final class Entry {
        final int hash;
        final ClientKey caller;

        /** Counts towards its place but is not reported, or a caller that was sampled once would look busy. */
        long credit;

        long thisMinute = 1;
        long lastMinute;

        Entry(ClientKey caller, long credit) {
            this.hash = caller.hashCode();
            this.caller = caller.abbreviated();
            this.credit = credit;
        }

        long rank() {
            return credit + thisMinute + lastMinute;
        }

        void nextMinute() {
            lastMinute = thisMinute;
            thisMinute = 0;
            credit = 0;
        }
    }
}
