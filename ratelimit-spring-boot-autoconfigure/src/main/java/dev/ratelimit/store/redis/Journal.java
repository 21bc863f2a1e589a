package dev.ratelimit.store.redis;

import dev.ratelimit.key.KeyDigest;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;

/**
 * Names the keys in which Redis keeps the replies to one connection's calls, so that what became of a call can be found
 * out after the connection has broken. A key is used again once its reply has been read.
 */
final class Journal {

    /** How long Redis keeps a reply; see {@code decide.lua}. */
    static final Duration KEPT_FOR = Duration.ofMinutes(10);

    /** Where the reply to the call of this number is kept. */
    record Entry(String key, long number, int place, long openedAt) {}

    private final KeyNames names;
    private final String name = "_reply:" + UUID.randomUUID().toString().substring(24) + ":";
    private final Set<Integer> inUse = new HashSet<>();

    /** Most calls are for one slot, and have no other in flight. */
    private Entry latest = new Entry("", 0, -1, 0);

    Journal(KeyNames names) {
        this.names = names;
    }

    synchronized Entry open(int slot) {
        int place = slot;
        while (!inUse.add(place)) {
            place += KeyDigest.SLOTS;
        }
        String key = place == latest.place ? latest.key : names.of(name + place / KeyDigest.SLOTS, slot);
        latest = new Entry(key, latest.number + 1, place, System.nanoTime());
        return latest;
    }

    synchronized void close(Entry entry) {
        inUse.remove(entry.place);
    }
}
