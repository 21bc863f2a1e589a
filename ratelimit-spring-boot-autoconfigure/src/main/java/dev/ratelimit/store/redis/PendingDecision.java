package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One decision on its way to Redis. It completes with null once its charges hold their results, or else with why not.
 */
final class PendingDecision extends CompletableFuture<@Nullable Throwable> {

    /** Which other decisions it can share a call with. */
    enum RoutingMode {
        /** Any: the server is no cluster. */
        ANY,
        /** Any for the same node of a cluster, which lets a script reach all of its slots. */
        SAME_NODE,
        SAME_SLOT,
        /** None, because its slot is moving. Redis then refuses a call with more than one key. */
        ALONE,
        /** None, and it goes to the node that its slot is moving to. */
        ASKING;

        boolean isAlone() {
            return this == ALONE || this == ASKING;
        }
    }

    final List<? extends Charge> charges;
    final SharedStore.Listener listener;
    final RoutingMode routing;

    /** When it stops waiting, by the {@link DeadlineTimer}. */
    long deadline;

    /** The thread that waits for it, and may be asked to read its reply. */
    @Nullable
    Thread waiter;

    /** Each charge's key in Redis. The caller's thread works them out, so that the one that writes has less to do. */
    Script.Key[] keys = {};

    private boolean sent;
    private boolean over;
    private CompletableFuture<List<Charge>> late = SharedStore.NOT_SENT;

    PendingDecision(List<? extends Charge> charges, SharedStore.Listener listener, RoutingMode routing, long deadline) {
        this.charges = charges;
        this.listener = listener;
        this.routing = routing;
        this.deadline = deadline;
    }

    int slot() {
        return charges.get(0).state().digest().slot();
    }

    /** False if it has stopped waiting, and so must not be sent. */
    synchronized boolean markSent() {
        sent = !over;
        return sent;
    }

    /** Redis has done nothing with it. Tells whether it is still waiting. */
    boolean markNotRun() {
        synchronized (this) {
            sent = false;
            if (!over) {
                return true;
            }
        }
        late.complete(List.of());
        return false;
    }

    /** Stops waiting, unless it has its answer. */
    void fail(Throwable cause) {
        synchronized (this) {
            if (over) {
                return;
            }
            over = true;
            late = sent ? new CompletableFuture<>() : late;
        }
        finish(cause);
    }

    /** The charges to write Redis's results into: its own or, once those have been decided without Redis, copies. */
    synchronized List<? extends Charge> receivers() {
        boolean inTime = !over;
        over = true;
        return inTime ? charges : charges.stream().map(Charge::copy).toList();
    }

    /** Passes on the {@link #receivers}, which now hold their results. */
    @SuppressWarnings("ReferenceEquality") // Copies are another list.
    void answered(List<? extends Charge> receivers) {
        if (receivers == charges) {
            finish(null);
        } else {
            late.complete(List.copyOf(receivers));
        }
    }

    /** Ends the wait, even if its receivers have been handed out. */
    void finish(@Nullable Throwable failure) {
        complete(failure);
        if (waiter != null && !waiter.equals(Thread.currentThread())) {
            LockSupport.unpark(waiter);
        }
    }

    /** Completes once the charges hold results: Redis's, or else the listener's. */
    CompletableFuture<Void> decided() {
        return decided(failure -> unanswered());
    }

    CompletableFuture<Void> decided(Function<Throwable, CompletableFuture<Void>> onFailure) {
        if (isDone() && join() == null) {
            return Store.DONE;
        }
        return thenCompose(failure -> failure == null ? Store.DONE : onFailure.apply(failure));
    }

    CompletableFuture<Void> unanswered() {
        return listener.onUnanswered(charges, late);
    }
}
