package dev.ratelimit.store;

import dev.ratelimit.policy.RatePeriod;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Sends the shared store what it has yet to get: pending writes, and readings that it has lost. The queue of keys is
 * bounded: past its bound, and after the store has restarted, a pass over all keys finds them.
 */
public final class Backlog {

    private static final Log log = LogFactory.getLog(Backlog.class);

    /** How long usage that was admitted without asking waits for more to be sent with. */
    private static final long REPORT_DELAY = 5 * RatePeriod.MILLISECOND;

    /** So that writes never crowd decisions out of the connection. */
    private static final int MAX_IN_FLIGHT = 4_000;

    private static final int CHECKS_PER_FLUSH = 20_000;

    /** What a queued key keeps alive, should its state be evicted meanwhile. */
    private static final int BYTES_PER_KEY = 800;

    /** Long enough for a connection to be repaired, if the store has just come back. */
    private static final long CLOSING = 2 * RatePeriod.SECOND;

    private final SharedStore shared;
    private final KeyStates states;
    private final Scheduler scheduler;
    private final long capacity;
    private final Queue<SharedUsage> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();
    private final AtomicInteger inFlight = new AtomicInteger();
    private final AtomicBoolean flushDue = new AtomicBoolean();
    private volatile boolean overflowed;
    private int restartsSeen;
    private Iterator<KeyState> pass = Collections.emptyIterator();

    public Backlog(SharedStore shared, KeyStates states, Scheduler scheduler) {
        this.shared = shared;
        this.states = states;
        this.scheduler = scheduler;
        this.capacity = states.maxBytes() / 8 / BYTES_PER_KEY;
    }

    /** Sends the key's writes ahead of whatever is sent for it next, or queues the key if they cannot leave now. */
    void sendNow(SharedUsage usage) {
        if (usage.mayHaveUnsent() && shared.isUsable(usage.state.digest()) && !usage.awaitsRefund()) {
            send(usage, usage.takeUnsent(shared.now()));
        }
        sendSoon(usage);
    }

    /** Has the key's writes sent within milliseconds, or once the store is back. */
    void sendSoon(SharedUsage usage) {
        if (usage.mayHaveUnsent()) {
            sendLater(usage);
            if (shared.isUsable(usage.state.digest())) {
                flushSoon();
            }
        }
    }

    /** Leaves the key's writes to the next {@link #flush}, so that many keys share a call. */
    void sendLater(SharedUsage usage) {
        usage.state.updateWeight();
        add(usage);
    }

    /** Keys whose server is down leave some room for the others. */
    private void add(SharedUsage usage) {
        synchronized (usage) {
            if (usage.queued) {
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

    private void send(SharedUsage usage, List<PendingWrites.Write> writes) {
        if (writes.isEmpty()) {
            return;
        }
        inFlight.incrementAndGet();
        List<Charge> charges =
                writes.stream().map(write -> write.charge(usage.state)).toList();
        var unused = shared.apply(charges, false).thenAccept(receipts -> {
            inFlight.decrementAndGet();
            for (int i = 0; i < writes.size(); i++) {
                confirm(usage, writes.get(i), receipts.get(i));
            }
        });
    }

    private void confirm(SharedUsage usage, PendingWrites.Write write, Receipt receipt) {
        if (receipt.detail() instanceof Reading reading) {
            usage.remember(receipt, reading, write);
        } else if (receipt.detail() instanceof Receipt.Unanswered unanswered) {
            var unused = unanswered.late().thenAccept(late -> {
                late.ifPresentOrElse(result -> confirm(usage, write, result), () -> usage.sendAgain(write));
                sendSoon(usage);
            });
        }
    }

    /** Putting usage back twice does no harm, so one that gets no answer is simply queued again. */
    private void restore(SharedUsage usage, Charge restoration) {
        inFlight.incrementAndGet();
        var unused = shared.apply(restoration).thenAccept(receipt -> {
            inFlight.decrementAndGet();
            if (receipt.detail() instanceof Reading reading) {
                usage.remember(receipt, reading, null);
            }
            check(usage.state);
        });
    }

    private void flushSoon() {
        if (!flushDue.get() && flushDue.compareAndSet(false, true)) {
            var unused = scheduler.schedule(REPORT_DELAY, () -> {
                flushDue.set(false);
                flush();
            });
        }
    }

    /** Sends what the next keys have to send. Call it several times a second. */
    public synchronized void flush() {
        if (shared.restarts() != restartsSeen || (overflowed && !pass.hasNext())) {
            restartsSeen = shared.restarts();
            overflowed = false;
            pass = states.iterator();
        }
        for (int i = 0; i < CHECKS_PER_FLUSH && queued.get() < capacity * 7 / 8 && pass.hasNext(); i++) {
            pass.next().forEachLimit(this::check);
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
            sentAny |= flush(usage);
        }
        if (sentAny && (!queue.isEmpty() || pass.hasNext() || overflowed)) {
            flushSoon();
        }
    }

    /** False if the key's server is down. */
    private boolean flush(SharedUsage usage) {
        if (!shared.isUsable(usage.state.digest())) {
            add(usage);
            return false;
        }
        // A reset that this key has yet to hear of must not be undone.
        states.notices().deliverTo(usage.state.key());
        sendNow(usage);
        Charge restoration = usage.restoration();
        if (restoration != null) {
            restore(usage, restoration);
        }
        return true;
    }

    private void check(LimitState state) {
        SharedUsage usage = state.shared;
        if (usage != null && usage.store == shared && (usage.mayHaveUnsent() || usage.restoration() != null)) {
            add(usage);
        }
    }

    /** Writes what it can in a short time, and logs what it could not. */
    public void close() {
        long giveUpAt = scheduler.elapsed() + CLOSING;
        do {
            flush();
        } while (!isEmpty() && scheduler.elapsed() < giveUpAt && scheduler.sleep(REPORT_DELAY));

        Set<SharedUsage> all = new HashSet<>(queue);
        states.iterator()
                .forEachRemaining(key -> key.forEachLimit(
                        state -> Optional.ofNullable(state.shared).ifPresent(all::add)));
        Map<String, Long> lost = new TreeMap<>();
        for (SharedUsage usage : all) {
            if (usage.store == shared && usage.unwritten() > 0) {
                lost.merge(usage.state.name(), usage.unwritten(), Long::sum);
            }
        }
        if (!lost.isEmpty()) {
            log.error(shared.status().name()
                    + " has not confirmed this usage, by policy and limit, and the application is stopping: " + lost);
        }
    }

    private synchronized boolean isEmpty() {
        return queue.isEmpty() && inFlight.get() == 0 && !pass.hasNext() && !overflowed;
    }
}
