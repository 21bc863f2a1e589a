package dev.ratelimit.engine;

import dev.ratelimit.policy.Limit;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The slots of the work in flight, which expire unless they are renewed. */
final class Slots {

    /** Often enough to miss two renewals and keep the slot. */
    static final long RENEW_EVERY = Limit.SLOT_LIFE.micros() / 4;

    private final Set<Slot> held = ConcurrentHashMap.newKeySet();

    Slot hold(Standing standing) {
        Slot slot = new Slot(standing, held);
        held.add(slot);
        return slot;
    }

    void renewAll() {
        held.forEach(Slot::renew);
    }

    void releaseAll() {
        held.forEach(Slot::release);
    }
}
