package dev.ratelimit.sync;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Scheduler;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.ThreadScheduler;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Keeps this instance in step with the others, on one thread and never in a request. */
public final class Poller implements AutoCloseable {

    /** How often it looks whether anything is due or waits to be sent, which costs the store nothing. */
    private static final long TICK = 250 * RatePeriod.MILLISECOND;

    private final @Nullable SyncStore store;
    private final Scheduler scheduler;
    private final Executor thread;
    private final Overrides overrides;
    private final List<Exchange> exchanges;
    private final List<Runnable> tasks = new CopyOnWriteArrayList<>();
    private final AtomicBoolean due = new AtomicBoolean();
    private final Runnable tick = ThreadScheduler.guarded(this::tick);
    private volatile boolean running;
    private long interval;
    private long polledAt;
    private long breaksPolled;
    private boolean caughtUp;

    /** One kind of thing that instances share. */
    interface Exchange {

        /** Sends this instance's changes, and reads the others'. Throws {@link CompletionException} as the store does. */
        void exchange();

        /** Whether something waits to be sent. */
        boolean hasUnsent();
    }

    /** {@code store} is null where usage is kept in memory, and nobody else can change anything. */
    public Poller(PolicyRegistry policies, Engine engine, @Nullable SyncStore store) {
        SharedStore usage = engine.sharedStore();
        this.store = store;
        this.scheduler = engine.scheduler();
        this.thread = scheduler.pool("sync", 1, Integer.MAX_VALUE);
        this.overrides = new Overrides(policies, engine, store);
        String instance = UUID.randomUUID().toString().substring(24);
        this.exchanges = store == null || usage == null
                ? List.of()
                : List.of(
                        new NoticeExchange(store, usage, engine.keyStates().notices(), instance),
                        new BanExchange(store, usage, engine.bans().list(), instance, this::wake));
    }

    public Overrides overrides() {
        return overrides;
    }

    public @Nullable SyncStore store() {
        return store;
    }

    /** Runs the task several times a second. It may block on the store. */
    public void add(Runnable task) {
        tasks.add(task);
    }

    /** Polls before it returns, so that a new instance's first request is already subject to overrides and bans. */
    public Poller start(Duration pollInterval) {
        interval = TimeUnit.MICROSECONDS.convert(pollInterval);
        refresh();
        running = true;
        scheduler.repeat(Math.min(TICK, interval), this::wake);
        return this;
    }

    private void wake() {
        if (running && !due.getAndSet(true)) {
            thread.execute(tick);
        }
    }

    private synchronized void tick() {
        due.set(false);
        if (!running) {
            return;
        }
        // Half a tick early, or each poll would wait for the tick after its time.
        boolean isTime = scheduler.elapsed() - polledAt >= interval - Math.min(TICK, interval) / 2;
        if (isTime || !caughtUp || (store != null && store.breaks() != breaksPolled)) {
            refresh();
        } else {
            sendUnsent();
        }
        // Callers may have been told when an override ends, so that gets a moment of its own.
        overrides.enforce();
        overrides.untilNextEnd().filter(left -> left < TICK).ifPresent(left -> {
            var unused = scheduler.schedule(left + RatePeriod.MILLISECOND, this::wake);
        });
        tasks.forEach(Runnable::run);
    }

    /** Catches up now, or keeps what it has if the store does not answer. */
    public synchronized void refresh() {
        polledAt = scheduler.elapsed();
        breaksPolled = store == null ? 0 : store.breaks();
        caughtUp = overrides.catchUp();
        exchanges.forEach(each -> caughtUp &= attempt(each));
        overrides.removeSupersededBlocks();
    }

    private void sendUnsent() {
        exchanges.stream().filter(Exchange::hasUnsent).forEach(Poller::attempt);
    }

    private static boolean attempt(Exchange exchange) {
        try {
            exchange.exchange();
            return true;
        } catch (CompletionException unusable) {
            // The store reports the outage.
            return false;
        }
    }

    @Override
    public synchronized void close() {
        running = false;
        sendUnsent();
    }
}
