package dev.ratelimit.engine;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Scheduler;
import dev.ratelimit.store.Store;
import java.lang.ref.WeakReference;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Makes holds, and keeps the open ones: it renews their slots, and ends those that their owners never will. */
final class Holds {

    /** Often enough to miss two renewals and keep the slot. */
    private static final long RENEW_AFTER = Limit.SLOT_LIFE.micros() / 4;

    /** How long a reservation by the bean stays one, under a policy that code has never been seen to settle. */
    private static final long SETTLED_SOON = 3 * RatePeriod.SECOND;

    /** Beyond so many, a reservation by the bean counts as settled at once. */
    private static final int MAX_RESERVATIONS = 20_000;

    final Store store;
    final CallerLimits limits;
    final Events events;
    private final Scheduler scheduler;
    private final Map<Long, Watch> open = new ConcurrentHashMap<>();
    private final AtomicLong opened = new AtomicLong();

    Holds(Store store, CallerLimits limits, Events events, Scheduler scheduler) {
        this.store = store;
        this.limits = limits;
        this.events = events;
        this.scheduler = scheduler;
    }

    /** Under the limits that are in force for the caller now. */
    Hold of(PermitRequest request) {
        return new Hold(this, request, limits.inForce(request));
    }

    /** Watches a hold, unless it is certain to end by itself and has nothing to renew. */
    @Nullable
    Watch watch(Hold hold, Reservation owner) {
        boolean storedSlot = hold.hasSlot() && hold.policy().state().shedder() == null;
        boolean byCode = hold.isReservation() && hold.request().basis() == PermitRequest.Basis.NAMED;
        if (storedSlot || (byCode && open.size() < MAX_RESERVATIONS)) {
            boolean soon = byCode && !hold.policy().state().isSettledByCode();
            Watch watch = new Watch(hold, owner, storedSlot, soon ? SETTLED_SOON : Limit.RESERVATION_LIFE.micros());
            open.put(watch.number, watch);
            hold.policy().state().countSlots(storedSlot ? 1 : 0);
            return watch;
        }
        if (byCode) {
            hold.settleAsReserved();
        }
        return null;
    }

    /** Does what is due, or with {@code renewAll} renews every slot. Call it several times a second. */
    void maintain(boolean renewAll) {
        long now = scheduler.elapsed();
        open.values().stream()
                .filter(each -> renewAll || now >= each.renewAt || now >= each.settleAt || each.owner.get() == null)
                .sorted(Comparator.comparingLong(each -> each.number))
                .forEach(each -> each.maintain(now, renewAll));
    }

    void releaseAll() {
        open.values().forEach(each -> each.hold.release());
    }

    /** One open hold. */
    final class Watch {
        final Hold hold;

        /** Once nothing can release the hold, renewing it would keep it for ever. */
        final WeakReference<Reservation> owner;

        final long number = opened.incrementAndGet();
        volatile boolean holdsSlot;
        volatile long renewAt;
        volatile long settleAt;

        Watch(Hold hold, Reservation owner, boolean holdsSlot, long reservedFor) {
            this.hold = hold;
            this.owner = new WeakReference<>(owner);
            this.holdsSlot = holdsSlot;
            // A little early, by a different time for each, which draws apart the slots that were taken together.
            this.renewAt = scheduler.elapsed() + RENEW_AFTER - number % 10 * RENEW_AFTER / 20;
            this.settleAt = scheduler.elapsed() + reservedFor;
        }

        /** Called with the hold's monitor held. */
        void changed(boolean reserved, boolean stillHoldsSlot) {
            if (holdsSlot && !stillHoldsSlot) {
                holdsSlot = false;
                hold.policy().state().countSlots(-1);
            }
            if (!reserved && !stillHoldsSlot) {
                open.remove(number);
            }
        }

        void maintain(long now, boolean renew) {
            if (owner.get() == null) {
                hold.release();
            }
            if (now >= settleAt) {
                settleAt = Long.MAX_VALUE;
                hold.settleAsReserved();
            }
            if (renew || now >= renewAt) {
                renewAt = now + RENEW_AFTER - RatePeriod.SECOND / 2;
                hold.renewSlot();
            }
        }
    }
}
