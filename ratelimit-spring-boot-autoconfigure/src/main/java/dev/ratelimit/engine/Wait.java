package dev.ratelimit.engine;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One request's wait for its turn. A bucket books it a turn, and it waits for that; under the other algorithms it waits
 * until there should be room, and asks again.
 */
final class Wait {

    /** How often to ask for something that others may give back at any moment. */
    private static final long POLL = 20 * RatePeriod.MILLISECOND;

    /** The more waiters there are, the less often each asks, so that all together ask at most 5,000 times a second. */
    private static final long POLL_PER_WAITER = 200;

    /** How long to wait for contested permits; several rounds of password checks fit in it. */
    private static final long CONTEST_WAIT = 3 * RatePeriod.SECOND;

    private final Store store;
    private final Slots slots;
    private final WaitQueue queue;
    private final List<PolicyCharge> charges;
    private final @Nullable Predicate<ClientKey> contested;
    private final long began = System.nanoTime();
    private long waited;

    /** The charge that has the longest to wait. */
    private PolicyCharge slowest;

    /** The charges hold the store's first answer. */
    Wait(
            Store store,
            Slots slots,
            WaitQueue queue,
            List<PolicyCharge> charges,
            @Nullable Predicate<ClientKey> contested) {
        this.store = store;
        this.slots = slots;
        this.queue = queue;
        this.charges = charges;
        this.contested = contested;
        this.slowest = charges.get(0);
    }

    /** False for most answers, which then need no such object. */
    static boolean isPossible(List<PolicyCharge> charges, @Nullable Predicate<ClientKey> contested) {
        for (int i = 0; i < charges.size(); i++) {
            Charge charge = charges.get(i);
            if (charge.fits() ? charge.delay() > 0 : charge.maxWait() > 0 || contested != null) {
                return true;
            }
        }
        return false;
    }

    void block() {
        for (long pause = nextPause(); pause > 0; pause = nextPause()) {
            if (!mustAskAgain(queue.sleep(slowest.key(), pause))) {
                return;
            }
            askAgain().join();
        }
    }

    CompletableFuture<Void> schedule() {
        long pause = nextPause();
        return pause == 0
                ? Store.DONE
                : queue.schedule(slowest.key(), pause, slowest.settlement().abandoned)
                        .thenCompose(slept ->
                                mustAskAgain(slept) ? askAgain().thenCompose(answered -> schedule()) : Store.DONE);
    }

    /** How long until its booked turn, or until it is worth asking again; zero if the answer stands as it is. */
    private long nextPause() {
        boolean allowed = Charge.allFit(charges);
        if (allowed) {
            // A booked turn can be further off than a slot lives.
            slots.holdAll(charges);
        }
        long pause = 0;
        for (PolicyCharge charge : charges) {
            long own = allowed ? charge.delay() : charge.fits() ? 0 : untilWorthAsking(charge);
            slowest = own > pause ? charge : slowest;
            pause = Math.max(pause, own);
        }
        return pause == Charge.NEVER ? 0 : pause;
    }

    /** Never, if that is longer than the charge may wait. */
    private long untilWorthAsking(PolicyCharge charge) {
        if (charge.retryIn() == Charge.NEVER || !charge.hasFigures()) {
            return Charge.NEVER;
        }
        long poll = Math.max(POLL, POLL_PER_WAITER * queue.size());
        if (contested != null && charge.isProvisional() && waited < CONTEST_WAIT && contested.test(charge.key())) {
            return poll;
        }
        if (charge.limit().slots()) {
            return charge.maxWait() > 0 ? Math.min(poll, charge.maxWait()) : Charge.NEVER;
        }
        return charge.retryIn() <= charge.maxWait() && !charge.limit().booksTurns() ? charge.retryIn() : Charge.NEVER;
    }

    /** If it could not wait after all, a booked turn is given back and becomes a refusal. */
    private boolean mustAskAgain(boolean slept) {
        boolean booked = Charge.allFit(charges);
        if (booked && !slept) {
            for (PolicyCharge charge : charges) {
                charge.settlement().undo();
                if (charge.delay() > 0) {
                    charge.refuse(0, charge.delay(), charge.at(), charge.source());
                }
            }
        }
        return slept && !booked;
    }

    private CompletableFuture<Void> askAgain() {
        long sinceLast = (System.nanoTime() - began) / 1_000 - waited;
        waited += sinceLast;
        charges.forEach(charge -> charge.waitAtMost(charge.maxWait() - sinceLast));
        return store.apply(charges);
    }
}
