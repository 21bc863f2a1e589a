package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Accounts;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.Scheduler;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.ThreadScheduler;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.Warning;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Wires together what decisions need, and owns it from start-up to shutdown. */
public final class Engine implements AutoCloseable {

    /** Waiters that hold none of the server's threads cost only memory. */
    public static final int MAX_ASYNC_WAITERS = 10_000;

    /** Enough that callbacks which block do not hold up the others. */
    private static final int CALLBACK_THREADS = 64;

    private static final long MAINTENANCE = 50 * RatePeriod.MILLISECOND;
    private static final long RENEWAL = 250 * RatePeriod.MILLISECOND;

    private final KeyStates keyStates;
    private final Scheduler scheduler;
    private final Stores stores;
    private final Acquisition.Parts parts;
    private final KeyOperations keys;

    /** Runs the application's callbacks, which must stay off the threads that talk to Redis. */
    private final Executor callbacks;

    private volatile boolean enabled = true;
    private volatile boolean stopping;
    private volatile Consumer<Decision> refusalObserver = refusal -> {};
    private volatile @Nullable PolicyRegistry policies;

    /**
     * @param redis null to keep usage in memory; the stores are closed with the engine
     * @param maxWaiters the most threads that {@code max-wait} may hold at once
     * @param listener called on a thread of its own
     */
    public Engine(@Nullable SharedStore redis, Ticker ticker, int maxWaiters, Consumer<RateLimitEvent> listener) {
        this(redis, null, new KeyStates(ticker), new ThreadScheduler(), maxWaiters, listener);
    }

    public Engine(
            @Nullable SharedStore redis,
            @Nullable SharedStore database,
            KeyStates states,
            Scheduler scheduler,
            int maxWaiters,
            Consumer<RateLimitEvent> listener) {
        this.keyStates = states;
        this.scheduler = scheduler;
        this.stores = new Stores(redis, database, states, scheduler);
        Executor pool = scheduler.pool("callback", CALLBACK_THREADS, Integer.MAX_VALUE);
        this.callbacks = task -> {
            try {
                pool.execute(task);
            } catch (RejectedExecutionException closed) {
                // A caller is still waiting for its answer.
                task.run();
            }
        };

        Store store = stores.usage;
        SharedStore shared = stores.first();
        Ticker storeClock = shared == null ? states.ticker() : shared::now;
        Events events = new Events(
                store,
                shared != null,
                listener,
                scheduler.pool("events", 1, Integer.MAX_VALUE),
                states.maxBytes() / 16);
        Bans bans =
                new Bans(new BanList(states.maxBytes() / 4, storeClock, states.full(), shared != null), states, events);
        CallerLimits limits = new CallerLimits(scheduler, store, states);
        DecisionReporter reporter = new DecisionReporter(events, storeClock);
        this.parts = new Acquisition.Parts(
                store,
                stores.refusals,
                limits,
                new Holds(store, limits, events, scheduler),
                bans,
                new RefusalReview(store, bans, events),
                new ShadowDecisions(store, reporter),
                reporter,
                new LatencySampler(),
                new WaitQueues(maxWaiters, scheduler));
        this.keys = new KeyOperations(parts, states, scheduler, callbacks);
    }

    /** Starts the background work. */
    public Engine start() {
        scheduler.repeat(MAINTENANCE, this::maintain);
        scheduler.repeat(RENEWAL, () -> parts.holds().maintain(false));
        return this;
    }

    void maintain() {
        parts.latency().tick();
        keyStates.sweep();
        parts.bans().list().sweep();
        parts.limits().retryFailedLookUps();
        stores.maintain();
    }

    Decision acquire(PermitRequest request, long maxWait) {
        return observed(BlockingCall.decide(this, request, maxWait));
    }

    /** Takes all or nothing, and blocks. {@code maxWait} is in microseconds, and bounds the policies' own. */
    public Decision acquireAll(List<PermitRequest> requests, long maxWait, @Nullable PauseCheck pause) {
        return observed(new Acquisition(parts, new Reservation(this), requests, maxWait, null, List.of())
                .unlessPaused(pause)
                .decide());
    }

    /**
     * The same without blocking. It completes on the caller's thread, or on one for callbacks. Cancelling the result ends the
     * wait, and gives back what was charged.
     */
    public CompletableFuture<Decision> acquireAllAsync(
            List<PermitRequest> requests, long maxWait, @Nullable PauseCheck pause) {
        Reservation reservation = new Reservation(this);
        Acquisition acquisition =
                new Acquisition(parts, reservation, requests, maxWait, null, List.of()).unlessPaused(pause);
        CompletableFuture<Decision> pending = acquisition.decideAsync();
        if (pending.isDone()) {
            return pending;
        }
        CompletableFuture<Decision> result = new CompletableFuture<>();
        var unused = result.exceptionally(gaveUp -> {
            acquisition.abandon();
            return null;
        });
        var unusedToo = pending.whenComplete((decision, failure) -> callbacks.execute(() -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (!result.complete(decision)) {
                // The caller has cancelled, or timed out.
                reservation.undo();
            }
        }));
        return result;
    }

    Acquisition.Parts decisionParts() {
        return parts;
    }

    /** Call it on the thread that asked. */
    Decision observed(Decision decision) {
        if (!decision.allowed()) {
            refusalObserver.accept(decision);
        }
        return decision;
    }

    /** The observer hears of each refusal of a blocking call, on the thread that made it. */
    public void observeRefusalsWith(Consumer<Decision> observer) {
        refusalObserver = observer;
    }

    /** Tells it how to know the threads that answer requests, which alone count towards {@code max-waiters}. */
    public void findRequestsWith(BooleanSupplier inRequest) {
        parts.queues().inRequest = inRequest;
    }

    /** The application has begun to shut down. Decisions go on until {@link #close}. */
    public void beginStopping() {
        stopping = true;
    }

    public boolean isStopping() {
        return stopping;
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

    public KeyOperations keys() {
        return keys;
    }

    public Bans bans() {
        return parts.bans();
    }

    public Ticker ticker() {
        return keyStates.ticker();
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    public KeyStates keyStates() {
        return keyStates;
    }

    /** The usage, with no cached refusals in front of it. */
    public Store store() {
        return parts.store();
    }

    /** The one that keeps bans and overrides; null if everything is kept in memory. */
    public @Nullable SharedStore sharedStore() {
        return stores.first();
    }

    public boolean isShared() {
        return stores.first() != null;
    }

    public StoreStatus storeStatus() {
        StoreStatus status = stores.status();
        PolicyRegistry known = policies;
        boolean partlyInMemory = status.type().equals("jdbc")
                && known != null
                && known.all().stream()
                        .anyMatch(policy -> !policy.definition().distribution().inDatabase());
        return partlyInMemory
                ? new StoreStatus("memory+jdbc", status.address(), status.failure(), status.since())
                : status;
    }

    public List<Warning> warnings() {
        return Stream.concat(Stream.of(keyStates.full(), parts.limits().slow()), stores.warnings())
                .toList();
    }

    /** The details of the health component. */
    public Map<String, Object> health() {
        return storeStatus().details(Warning.recent(warnings()));
    }

    /** Voids leases and cached refusals, so that the next decisions are the store's own. */
    public void forgetLocalAnswers() {
        stores.forgetLocalAnswers();
    }

    /** Forgets all that is kept in memory. */
    public void clear() {
        keyStates.clear();
        stores.memory.accounts().clear();
        bans().list().forget(any -> true);
    }

    /** Null if the policy's store has none. */
    public @Nullable Accounts accountsOf(Policy policy) {
        return stores.accountsOf(policy.definition());
    }

    /** Renews every slot now, as a test that moves the clock must. */
    public void renewSlots() {
        parts.holds().maintain(true);
    }

    /** Reports the nanoseconds until the store's first answer; under load, those of a sample of decisions. */
    public void recordLatencyWith(LongConsumer nanos) {
        parts.latency().recordWith(nanos);
    }

    /** Whether limiting is on. When it is off, nothing is charged. */
    public boolean enabled() {
        return enabled;
    }

    public void enable(boolean on) {
        enabled = on;
    }

    /** Ends holds and leases, writes what it can, and closes the store. Requests that are waiting still get their turn. */
    @Override
    public void close() {
        parts.holds().releaseAll();
        stores.close();
        scheduler.close();
    }
}
