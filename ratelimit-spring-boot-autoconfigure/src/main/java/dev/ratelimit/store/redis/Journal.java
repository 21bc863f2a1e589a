package dev.ratelimit.store.redis;

import dev.ratelimit.key.KeyDigest;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;

/**
 * Names the keys in which Redis keeps the replies to one connection's calls, so that what became of a call can be found
 * out after the connection has broken. A key is used again once its reply has been read.
 *
 * <p>Keeping a reply doubles what a small call writes, so a few calls that could do little harm go without.
 */
final class Journal {

    /** How long Redis keeps a reply; see {@code decide.lua}. */
    static final Duration KEPT_FOR = Duration.ofMinutes(10);

    /** For one slot. It bounds what a broken connection can count twice for one key. */
    private static final int MOST_UNRECORDED_IN_FLIGHT = 4;

    /** A reply that is missing after a break shows that Redis has lost data, so one is kept at least this often. */
    private static final long RECORDING_NANOS = Duration.ofSeconds(1).toNanos();

    /** Where the reply to the call of this number is kept. The number is 0 if it is not. */
    record Entry(String key, long number, int place, long openedAt) {
        boolean isRecorded() {
            return number > 0;
        }
    }

    private final KeyNames names;
    private final String name = "_reply:" + UUID.randomUUID().toString().substring(24) + ":";
    private final Set<Integer> inUse = new HashSet<>();

    /** Most calls are for one slot, and have no other in flight. */
    private Entry latest = new Entry("", 0, -1, 0);

    Journal(KeyNames names) {
        this.names = names;
    }

    synchronized Entry open(int slot, boolean mayGoUnrecorded) {
        int place = slot;
        while (!inUse.add(place)) {
            place += KeyDigest.SLOTS;
        }
        long now = System.nanoTime();
        if (mayGoUnrecorded
                && place / KeyDigest.SLOTS < MOST_UNRECORDED_IN_FLIGHT
                && latest.isRecorded()
                && now - latest.openedAt < RECORDING_NANOS) {
            return new Entry("", 0, place, now);
        }
        String key = place == latest.place ? latest.key : names.of(name + place / KeyDigest.SLOTS, slot);
        latest = new Entry(key, latest.number + 1, place, now);
        return latest;
    }

    synchronized void close(Entry entry) {
        inUse.remove(entry.place);
    }
}
