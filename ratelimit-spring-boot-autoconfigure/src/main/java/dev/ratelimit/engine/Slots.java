package dev.ratelimit.engine;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The slots of the work in flight, which expire unless they are renewed. */
final class Slots {

    private final Set<Slot> held = ConcurrentHashMap.newKeySet();

    Slot hold(Standing standing) {
        Slot slot = new Slot(standing, held);
        held.add(slot);
        return slot;
    }

    /** Each in its own time, so that they never reach Redis all at once. */
    void renewDue() {
        long now = System.nanoTime();
        held.forEach(slot -> slot.renewIfDue(now));
    }

    void renewAll() {
        held.forEach(Slot::renew);
    }

    void releaseAll() {
        held.forEach(Slot::release);
    }
}
