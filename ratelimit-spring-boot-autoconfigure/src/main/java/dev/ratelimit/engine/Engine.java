package dev.ratelimit.engine;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.KeyState;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.LayeredStore;
import dev.ratelimit.store.MemoryStore;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns what decisions need from start-up to shutdown: the store, each key's state, slots, waiters and background work.
 */
public final class Engine implements AutoCloseable {

    /** Waiters that hold no thread cost only memory. */
    public static final int MAX_ASYNC_WAITERS = 10_000;

    private static final long MAINTENANCE_MILLIS = 50;
    private static final long RENEWAL_MILLIS = 250;

    private final Ticker ticker;
    private final KeyStates keyStates;
    private final @Nullable SharedStore shared;
    private final @Nullable LayeredStore layers;
    private final Store store;
    private final StoreStatus inMemory = new StoreStatus("memory", null, null, Instant.now());
    private final Slots slots = new Slots();
    private final LatencySampler latency = new LatencySampler();
    private final EventQueue events;
    private final Decider decider;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(daemons("timer"));
    private volatile boolean enabled = true;

    /**
     * @param shared null to keep usage in memory; it is closed with the engine
     * @param maxWaiters the most threads that {@code max-wait} may hold at once
     * @param listener called on a thread of its own
     */
    public Engine(@Nullable SharedStore shared, Ticker ticker, int maxWaiters, Consumer<RateLimitEvent> listener) {
        this.ticker = ticker;
        this.keyStates = new KeyStates(ticker);
        this.shared = shared;
        this.layers = shared == null ? null : new LayeredStore(shared, ticker);
        this.store = layers == null ? new MemoryStore(ticker) : layers;
        this.events = new EventQueue(listener, keyStates.maxBytes() / 16, daemons("events"));
        this.decider = new Decider(
                store,
                slots,
                new DecisionReporter(events),
                latency,
                new WaitQueue(maxWaiters, timer),
                new WaitQueue(MAX_ASYNC_WAITERS, timer));
    }

    private static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(task, "ratelimit-" + name);
            thread.setDaemon(true);
            return thread;
        };
    }

    /** Starts the background work. */
    public Engine start() {
        var unused = timer.scheduleWithFixedDelay(
                this::maintain, MAINTENANCE_MILLIS, MAINTENANCE_MILLIS, TimeUnit.MILLISECONDS);
        var unusedToo =
                timer.scheduleWithFixedDelay(slots::renewDue, RENEWAL_MILLIS, RENEWAL_MILLIS, TimeUnit.MILLISECONDS);
        return this;
    }

    void maintain() {
        latency.tick();
        keyStates.sweep();
        if (layers != null) {
            layers.sweep();
        }
    }

    /** Charges one policy for a key that code has named, whatever the policy's expressions say. It blocks. */
    public Reservation acquire(Policy policy, ClientKey key, @Nullable String plan, long cost, Duration maxWait) {
        List<PolicyCharge> charges = policy.limits().charges(policy, Action.TAKE, key, plan, cost, keyStates);
        charges.forEach(charge -> charge.waitAtMost(TimeUnit.MICROSECONDS.convert(maxWait)));
        return acquire(charges);
    }

    Reservation acquire(List<PolicyCharge> charges) {
        return Reservation.of(this, charges, decider.decide(charges, null));
    }

    CompletableFuture<Reservation> acquireAsync(List<PolicyCharge> charges) {
        return decider.decideAsync(charges, null).thenApply(enforced -> Reservation.of(this, charges, enforced));
    }

    /** Tells where a key stands, whatever the policy's mode, and spends nothing. */
    public Reservation peek(Policy policy, ClientKey key, @Nullable String plan) {
        return peek(policy.limits().charges(policy, Action.PEEK, key, plan, 1, keyStates));
    }

    Reservation peek(List<PolicyCharge> charges) {
        if (!charges.get(0).limit().isUnlimited()) {
            store.apply(charges).join();
        }
        charges.forEach(PolicyCharge::applyEndOfBlock);
        return Reservation.of(this, List.of(), charges);
    }

    /**
     * Forgets the key's usage under every plan, and under the configured limits too, which come back when an override
     * ends. Slots stay with the work that holds them.
     *
     * @return whether the configured store was told
     */
    public boolean reset(Policy policy, ClientKey key) {
        KeyState state = keyStates.get(key);
        Map<String, Charge> byName = new HashMap<>();
        Stream.concat(policy.limits().allOf(key), policy.configuredLimits().allOf(key))
                .filter(limit -> !limit.slots())
                .forEach(limit ->
                        byName.put(limit.name(), new Charge(Action.RESET, limit, state.limit(limit.name()), 0)));
        List<Charge> charges = List.copyOf(byName.values());
        if (!charges.isEmpty()) {
            store.apply(charges).join();
        }
        return charges.stream().noneMatch(Charge::degraded);
    }

    Decider decider() {
        return decider;
    }

    public Ticker ticker() {
        return ticker;
    }

    public KeyStates keyStates() {
        return keyStates;
    }

    /** The store itself, with no cached answers in front of it. */
    public Store store() {
        return shared != null ? shared : store;
    }

    public boolean isShared() {
        return shared != null;
    }

    public StoreStatus storeStatus() {
        return shared != null ? shared.status() : inMemory;
    }

    /** Voids leases and cached refusals, so that the next decisions are the store's own. */
    public void forgetLocalAnswers() {
        if (layers != null) {
            layers.forget();
        }
    }

    /** Renews every slot now, as a test that moves the clock must. */
    public void renewSlots() {
        slots.renewAll();
    }

    /** Reports the nanoseconds until the store's first answer; under load, those of a sample of decisions. */
    public void recordLatencyWith(LongConsumer nanos) {
        latency.recordWith(nanos);
    }

    /** Whether limiting is on. When it is off, nothing is charged. */
    public boolean enabled() {
        return enabled;
    }

    public void enable(boolean on) {
        enabled = on;
    }

    /** Gives back slots and leases, and closes the store. Requests that are waiting still get their turn. */
    @Override
    public void close() {
        timer.shutdown();
        events.close();
        slots.releaseAll();
        if (layers != null && shared != null) {
            layers.close();
            shared.close();
        }
    }
}
