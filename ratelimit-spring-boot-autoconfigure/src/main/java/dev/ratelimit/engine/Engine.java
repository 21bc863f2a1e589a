package dev.ratelimit.engine;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Backend;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.LayeredStore;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Ticker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides on claims, all or nothing, for every entry point. */
public final class Engine implements AutoCloseable {

    /** Waiters that hold no thread cost only memory. */
    public static final int MAX_ASYNC_WAITERS = 10_000;

    /** Past this, shadow policies skip requests instead of filling the queue that enforced ones use. */
    private static final int MAX_PENDING_SHADOWS = 2_000;

    private static final int MAX_PENDING_EVENTS = 10_000;

    private final Store store;
    private final @Nullable LayeredStore layers;
    private final Slots slots = new Slots();
    private final Episodes episodes;
    private final Reporting reporting;
    private final Stopwatch stopwatch = new Stopwatch();
    private final WaitingRoom blockedThreads;
    private final WaitingRoom asyncWaiters;
    private final Semaphore pendingShadows = new Semaphore(MAX_PENDING_SHADOWS);
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(daemons("timer"));
    private final ThreadPoolExecutor eventThread = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.MINUTES,
            new ArrayBlockingQueue<>(MAX_PENDING_EVENTS),
            daemons("events"),
            new ThreadPoolExecutor.DiscardPolicy());

    private volatile boolean enabled = true;

    /**
     * @param maxWaiters the most threads that {@code max-wait} may hold at once
     * @param events called on a thread of its own
     */
    public Engine(Backend backend, Ticker ticker, int maxWaiters, Consumer<RateLimitEvent> events) {
        layers = backend.shared() ? new LayeredStore(backend, ticker) : null;
        store = layers != null ? layers : backend;
        episodes = new Episodes(event -> eventThread.execute(() -> events.accept(event)));
        reporting = new Reporting(episodes);
        blockedThreads = new WaitingRoom(maxWaiters, timer);
        asyncWaiters = new WaitingRoom(MAX_ASYNC_WAITERS, timer);
        var unusedTicks = timer.scheduleWithFixedDelay(this::tick, 50, 50, TimeUnit.MILLISECONDS);
        var unusedRenewals = timer.scheduleWithFixedDelay(slots::renewDue, 250, 250, TimeUnit.MILLISECONDS);
    }

    private void tick() {
        stopwatch.tick();
        if (layers != null) {
            layers.sweep();
        }
    }

    private static ThreadFactory daemons(String name) {
        return task -> {
            Thread thread = new Thread(task, "ratelimit-" + name);
            thread.setDaemon(true);
            return thread;
        };
    }

    public static void checkCost(long cost) {
        if (cost < 0) {
            throw new IllegalArgumentException("A cost cannot be negative, and this one is " + cost);
        }
    }

    /** Blocks for at most the store's deadline and the policies' {@code max-wait}. The claims' allowances differ. */
    public Verdict decide(List<Claim> claims) {
        return decide(claims, claim -> false);
    }

    /** Also waits a little for a claim that is {@code contested}: held by requests that may soon give it back. */
    public Verdict decide(List<Claim> claims, Predicate<Claim> contested) {
        long start = claims.isEmpty() ? Stopwatch.UNTIMED : stopwatch.start();
        List<Claim> enforced = enforced(claims);
        Petition petition = new Petition(store, slots, enforced, contested);
        Verdict verdict = petition.decide(blockedThreads);
        stopwatch.stop(start, petition);
        return conclude(verdict, enforced, claims);
    }

    /** Completes on one of the limiter's own threads, which the caller must leave before it runs anybody else's code. */
    public CompletableFuture<Verdict> decideAsync(List<Claim> claims) {
        long start = claims.isEmpty() ? Stopwatch.UNTIMED : stopwatch.start();
        List<Claim> enforced = enforced(claims);
        Petition petition = petition(enforced);
        return petition.decideAsync(asyncWaiters).thenApply(verdict -> {
            stopwatch.stop(start, petition);
            return conclude(verdict, enforced, claims);
        });
    }

    private Petition petition(List<Claim> claims) {
        return new Petition(store, slots, claims, claim -> false);
    }

    private static List<Claim> enforced(List<Claim> claims) {
        for (int i = 0; i < claims.size(); i++) {
            if (claims.get(i).shadow()) {
                return claims.stream().filter(claim -> !claim.shadow()).toList();
            }
        }
        return claims;
    }

    private Verdict conclude(Verdict verdict, List<Claim> enforced, List<Claim> claims) {
        reporting.report(enforced, verdict);
        return enforced.size() == claims.size() || !verdict.allowed() ? verdict : withShadows(verdict, claims);
    }

    /** Each shadow policy is asked alone and afterwards, so it sees the traffic that it would if it were enforced. */
    private Verdict withShadows(Verdict verdict, List<Claim> claims) {
        List<CompletableFuture<Verdict>> shadows = new ArrayList<>();
        for (Claim claim : claims) {
            if (claim.shadow() && pendingShadows.tryAcquire()) {
                List<Claim> alone = List.of(claim);
                shadows.add(petition(alone)
                        .decideAtOnce()
                        .thenApply(shadow -> reporting.report(alone, shadow))
                        .whenComplete((shadow, failure) -> pendingShadows.release()));
            }
        }
        Verdict result = verdict.standings().isEmpty()
                ? Verdict.unlimited(claims.get(0).policy().name())
                : verdict;
        result.attach(shadows);
        return result;
    }

    /** Tells where the claim stands, whatever its policy's mode, and spends nothing. */
    public Verdict peek(Claim claim) {
        return petition(List.of(claim)).peek();
    }

    /**
     * Forgets the key's usage under every plan. Slots stay with the work that holds them.
     *
     * @return whether the configured store was told
     */
    public boolean reset(Claim claim) {
        Terms terms = claim.live().terms();
        Map<String, Charge> charges = new HashMap<>();
        Stream.concat(
                        Stream.of(terms.limits(claim.caller().key(), null), terms.limits(null)),
                        terms.policy().plans().keySet().stream().map(terms::limits))
                .flatMap(List::stream)
                .filter(limit -> !limit.slots())
                .forEach(limit -> charges.put(
                        limit.name(),
                        Charge.of(Action.RESET, limit, claim.caller().key(), 0)));
        return charges.isEmpty()
                || store.apply(List.copyOf(charges.values())).join().stream().noneMatch(Outcome::degraded);
    }

    /** Voids leases and refusals, so that the next decisions are the store's own. */
    public void forgetLocalAnswers() {
        if (layers != null) {
            layers.forget();
        }
    }

    /** Lets every key be news again. */
    public void forgetEpisodes() {
        episodes.clear();
    }

    /** Renews every slot now, as a test that moves the clock must. */
    public void renewSlots() {
        slots.renewAll();
    }

    /** Reports decisions' nanoseconds, up to any wait for their turn; under load, those of a sample. */
    public void timeWith(LongConsumer nanos) {
        stopwatch.recordWith(nanos);
    }

    /** While it is not, entry points make no claims. */
    public boolean enabled() {
        return enabled;
    }

    public void enable(boolean on) {
        enabled = on;
    }

    /** Gives back slots and leases. Requests that are waiting still get their turn. */
    @Override
    public void close() {
        timer.shutdown();
        eventThread.shutdown();
        slots.releaseAll();
        if (layers != null) {
            layers.close();
        }
    }
}
