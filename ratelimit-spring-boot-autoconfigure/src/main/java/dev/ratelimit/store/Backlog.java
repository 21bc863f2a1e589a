package dev.ratelimit.store;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The keys that have something to write to the shared store. The queue is bounded: past its bound, and after the store
 * has lost usage, a pass over all keys finds them.
 */
final class Backlog {

    /** So that writes never crowd decisions out of the connection. */
    private static final int MAX_IN_FLIGHT = 4_000;

    private static final int CHECKS_PER_FLUSH = 20_000;

    /** What a queued key keeps alive, should its state be evicted meanwhile. */
    private static final int BYTES_PER_KEY = 800;

    private final SharedStore shared;
    private final SharedStore.Listener listener;
    private final KeyStates states;
    private final long capacity;
    private final Queue<SharedUsage> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();
    private final AtomicInteger inFlight = new AtomicInteger();

    private volatile boolean overflowed;
    private List<DataLoss> lossesSeen = List.of();
    private Iterator<KeyState> pass = Collections.emptyIterator();

    Backlog(SharedStore shared, SharedStore.Listener listener, KeyStates states) {
        this.shared = shared;
        this.listener = listener;
        this.states = states;
        this.capacity = states.maxBytes() / 4 / BYTES_PER_KEY;
    }

    /** Queues the key, if it has anything to send. Keys whose server is down leave some room for the others. */
    void add(SharedUsage usage) {
        synchronized (usage) {
            if (usage.queued || !usage.hasUnsent()) {
                return;
            }
            if (queued.get() >= (shared.isUsable(usage.state.digest()) ? capacity : capacity * 3 / 4)) {
                overflowed = true;
                return;
            }
            usage.queued = true;
        }
        queued.incrementAndGet();
        queue.add(usage);
    }

    /** Sends what the key has to write, ahead of whatever is sent for it next. */
    void send(SharedUsage usage) {
        if (!usage.hasUnsent() || !shared.isUsable(usage.state.digest())) {
            return;
        }
        for (Charge charge : usage.takeUnsent(shared.now())) {
            inFlight.incrementAndGet();
            var unused = shared.apply(List.of(charge), listener).whenComplete((done, failure) -> {
                inFlight.decrementAndGet();
                if (charge instanceof PendingWrite.Attempt attempt && charge.source == Charge.Source.STORE) {
                    attempt.write.resolve(charge);
                }
            });
        }
    }

    /** Sends the next keys' writes, and tells whether there is more that could be sent. */
    @SuppressWarnings("ReferenceEquality") // The store replaces its list with each loss.
    synchronized boolean flush() {
        if (shared.losses() != lossesSeen || (overflowed && !pass.hasNext())) {
            lossesSeen = shared.losses();
            overflowed = false;
            pass = states.iterator();
        }
        for (int i = 0; i < CHECKS_PER_FLUSH && queued.get() < capacity * 7 / 8 && pass.hasNext(); i++) {
            KeyState state = pass.next();
            // A reset that this key has yet to hear of must not be undone.
            states.notices().deliverTo(state);
            state.forEachLimit(this::check);
        }
        boolean sentAny = false;
        for (int i = Math.min(CHECKS_PER_FLUSH, queued.get()); i > 0 && inFlight.get() < MAX_IN_FLIGHT; i--) {
            SharedUsage usage = queue.poll();
            if (usage == null) {
                break;
            }
            queued.decrementAndGet();
            synchronized (usage) {
                usage.queued = false;
            }
            states.notices().deliverTo(usage.state.key());
            usage.catchUp(shared.losses());
            send(usage);
            sentAny |= !usage.hasUnsent();
            add(usage);
        }
        return (sentAny || inFlight.get() > 0) && (!queue.isEmpty() || pass.hasNext() || overflowed);
    }

    private void check(LimitState state) {
        SharedUsage usage = state.shared;
        if (usage != null) {
            usage.catchUp(lossesSeen);
            add(usage);
        }
    }
}
