package dev.ratelimit.engine;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The slots of the work in flight, which expire unless they are renewed. */
final class Slots {

    private final Set<Slot> held = ConcurrentHashMap.newKeySet();

    /** Starts to renew the slots among these charges, which have all been taken. */
    void holdAll(List<PolicyCharge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).limit().slots()) {
                charges.get(i).settlement().begin(this);
            }
        }
    }

    Slot hold(PolicyCharge charge, Settlement holder) {
        Slot slot = new Slot(charge, holder, held);
        held.add(slot);
        return slot;
    }

    /** Renews each slot in its own time, so that they never reach Redis all at once. */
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
