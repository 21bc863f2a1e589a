package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.LayeredStore;
import dev.ratelimit.store.MemoryStore;
import dev.ratelimit.store.Periodic;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.Warning;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns what decisions need from start-up to shutdown: the store, each key's state, slots, waiters and background work.
 */
public final class Engine implements AutoCloseable {

    /** Waiters that hold no thread cost only memory. */
    public static final int MAX_ASYNC_WAITERS = 10_000;

    /** Enough that callbacks which block do not hold up the others. They are started on demand. */
    private static final int CALLBACK_THREADS = 64;

    private static final Duration MAINTENANCE = Duration.ofMillis(50);
    private static final Duration RENEWAL = Duration.ofMillis(250);

    private final Ticker ticker;
    private final KeyStates keyStates;
    private final @Nullable SharedStore shared;
    private final @Nullable LayeredStore layers;
    private final Store store;
    private final StoreStatus inMemory = new StoreStatus("memory", null, null, Instant.now());
    private final Slots slots = new Slots();
    private final LatencySampler latency = new LatencySampler();
    private final EventQueue events;
    private final Bans bans;
    private final Decider decider;
    private final KeyOperations keys;
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, Periodic.threads("timer"));
    private final ThreadPoolExecutor callbacks = new ThreadPoolExecutor(
            CALLBACK_THREADS,
            CALLBACK_THREADS,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            Periodic.threads("callback"),
            (task, stopped) -> task.run());
    private volatile boolean enabled = true;
    private volatile Consumer<Decision> refusalObserver = refusal -> {};
    private volatile @Nullable PolicyRegistry policies;

    /**
     * @param shared null to keep usage in memory; it is closed with the engine
     * @param maxWaiters the most threads that {@code max-wait} may hold at once
     * @param listener called on a thread of its own
     */
    public Engine(@Nullable SharedStore shared, Ticker ticker, int maxWaiters, Consumer<RateLimitEvent> listener) {
        timer.setRemoveOnCancelPolicy(true);
        callbacks.allowCoreThreadTimeOut(true);
        this.ticker = ticker;
        this.keyStates = new KeyStates(ticker);
        this.shared = shared;
        this.layers = shared == null ? null : new LayeredStore(shared, keyStates, ticker);
        this.store = layers == null ? new MemoryStore(ticker) : layers;
        this.events = new EventQueue(listener, keyStates.maxBytes() / 16, Periodic.threads("events"));
        this.bans = new Bans(
                new BanList(
                        keyStates.maxBytes() / 4,
                        shared == null ? ticker : shared::now,
                        shared == null ? keyStates.full() : null),
                keyStates,
                events,
                shared != null);
        this.decider = new Decider(
                store,
                slots,
                bans,
                new DecisionReporter(events, bans),
                latency,
                new WaitQueue(maxWaiters, timer),
                new WaitQueue(MAX_ASYNC_WAITERS, timer));
        this.keys = new KeyOperations(this, store, timer);
    }

    /** Starts the background work. */
    public Engine start() {
        Periodic.schedule(timer, MAINTENANCE, this::maintain);
        Periodic.schedule(timer, RENEWAL, slots::renewDue);
        if (layers != null) {
            layers.reportOn(timer);
        }
        return this;
    }

    void maintain() {
        latency.tick();
        keyStates.sweep();
        bans.list().sweep();
        if (layers != null) {
            layers.sweep();
        }
    }

    /** Charges one policy for a key that code has named. Of its expressions only {@code plan} applies. It blocks. */
    public Reservation acquire(Policy policy, ClientKey key, long cost, Duration maxWait) {
        return acquire(charges(policy, key, cost, maxWait));
    }

    /** The same without blocking. Cancelling the result ends the wait, and gives back what was charged. */
    public CompletableFuture<Reservation> acquireAsync(Policy policy, ClientKey key, long cost, Duration maxWait) {
        return acquireCancellably(charges(policy, key, cost, maxWait), reservation -> reservation);
    }

    private List<PolicyCharge> charges(Policy policy, ClientKey key, long cost, Duration maxWait) {
        List<PolicyCharge> charges = policy.charges(Action.TAKE, key, cost, ExpressionRoot.empty(), keyStates);
        charges.forEach(charge -> charge.waitAtMost(TimeUnit.MICROSECONDS.convert(maxWait)));
        return charges;
    }

    /** Completes on the caller's thread or on one for callbacks, with the reservation as the type that is wanted. */
    <T> CompletableFuture<T> acquireCancellably(List<PolicyCharge> charges, Function<Reservation, T> view) {
        CompletableFuture<Reservation> pending = acquireAsync(charges);
        if (pending.isDone()) {
            return CompletableFuture.completedFuture(view.apply(pending.join()));
        }
        CompletableFuture<T> result = new CompletableFuture<>();
        var unusedToo = result.exceptionally(gaveUp -> {
            PolicyCharge.abandon(charges);
            return null;
        });
        var unused = pending.whenComplete((reservation, failure) -> callbacks.execute(() -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (!result.complete(view.apply(reservation))) {
                // The caller has cancelled, or timed out.
                reservation.undo();
            }
        }));
        return result;
    }

    Reservation acquire(List<PolicyCharge> prepared) {
        List<PolicyCharge> charges = PendingLimits.await(prepared);
        return observed(Reservation.of(this, charges, decider.decide(charges, null)));
    }

    /** Call it on the thread that asked. */
    Reservation observed(Reservation decision) {
        if (!decision.allowed()) {
            refusalObserver.accept(decision);
        }
        return decision;
    }

    /** The observer hears of each refusal of a blocking call, on the thread that made it. */
    public void observeRefusalsWith(Consumer<Decision> observer) {
        refusalObserver = observer;
    }

    CompletableFuture<Reservation> acquireAsync(List<PolicyCharge> prepared) {
        return PendingLimits.resolve(prepared)
                .thenCompose(charges -> decider.decideAsync(charges, null)
                        .thenApply(enforced -> Reservation.of(this, charges, enforced)));
    }

    public KeyOperations keys() {
        return keys;
    }

    /** The policies by which a name that code gives is checked. */
    public void usePolicies(PolicyRegistry registry) {
        policies = registry;
    }

    /** The name as it is configured. Throws {@link IllegalArgumentException} if there is no such policy. */
    String policyName(String name) {
        PolicyRegistry known = policies;
        return known == null || !enabled ? name : known.get(name).name();
    }

    /** Runs the application's callbacks, which must stay off the threads that talk to Redis. */
    Executor callbacks() {
        return callbacks;
    }

    Decider decider() {
        return decider;
    }

    public Bans bans() {
        return bans;
    }

    public Ticker ticker() {
        return ticker;
    }

    public KeyStates keyStates() {
        return keyStates;
    }

    /** The usage, with no cached answers in front of it. */
    public Store store() {
        return layers != null ? layers.uncached() : store;
    }

    /** Null if usage is kept in memory. */
    public @Nullable SharedStore sharedStore() {
        return shared;
    }

    public List<Warning> warnings() {
        return Stream.concat(Stream.of(keyStates.full()), shared == null ? Stream.empty() : shared.warnings().stream())
                .toList();
    }

    /** The details of the health component. */
    public Map<String, Object> health() {
        return storeStatus().details(Warning.recent(warnings()));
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
        callbacks.shutdown();
    }
}
