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
    private final Runnable forget;
    private final Slots slots = new Slots();
    private final Episodes episodes;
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

    private volatile @Nullable LongConsumer latency;
    private volatile boolean enabled = true;

    /**
     * @param maxWaiters the most threads that {@code max-wait} may hold at once
     * @param events called on a thread of its own
     */
    public Engine(Backend backend, Ticker ticker, int maxWaiters, Consumer<RateLimitEvent> events) {
        if (backend.shared()) {
            LayeredStore layered = new LayeredStore(backend, ticker);
            store = layered;
            forget = layered::forget;
            var unused = timer.scheduleWithFixedDelay(layered::sweep, 50, 50, TimeUnit.MILLISECONDS);
        } else {
            store = backend;
            forget = () -> {};
        }
        episodes = new Episodes(event -> eventThread.execute(() -> events.accept(event)));
        blockedThreads = new WaitingRoom(maxWaiters, timer);
        asyncWaiters = new WaitingRoom(MAX_ASYNC_WAITERS, timer);
        var unused = timer.scheduleAtFixedRate(
                this::renewSlots, Slots.RENEW_EVERY, Slots.RENEW_EVERY, TimeUnit.MICROSECONDS);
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
        return decide(claims, blockedThreads, contested).join();
    }

    /** Completes on one of the limiter's own threads, which the caller must leave before it runs anybody else's code. */
    public CompletableFuture<Verdict> decideAsync(List<Claim> claims) {
        return decide(claims, asyncWaiters, claim -> false);
    }

    private CompletableFuture<Verdict> decide(List<Claim> claims, WaitingRoom room, Predicate<Claim> contested) {
        for (int i = 0; i < claims.size(); i++) {
            if (claims.get(i).shadow()) {
                List<Claim> enforced =
                        claims.stream().filter(claim -> !claim.shadow()).toList();
                return enforce(enforced, room, contested).thenApply(verdict -> withShadows(verdict, claims));
            }
        }
        return enforce(claims, room, contested);
    }

    private CompletableFuture<Verdict> enforce(List<Claim> claims, WaitingRoom room, Predicate<Claim> contested) {
        LongConsumer timing = claims.isEmpty() ? null : latency;
        long start = timing == null ? 0 : System.nanoTime();
        Petition petition = new Petition(store, slots, claims, room, contested);
        return petition.ask(Action.TAKE).thenApply(verdict -> {
            if (timing != null) {
                timing.accept(Math.max(0, System.nanoTime() - start - petition.waited() * 1_000));
            }
            return report(claims, verdict);
        });
    }

    /** Each shadow policy is asked alone and afterwards, so it sees the traffic that it would if it were enforced. */
    private Verdict withShadows(Verdict verdict, List<Claim> claims) {
        if (!verdict.allowed()) {
            return verdict;
        }
        List<CompletableFuture<Verdict>> shadows = new ArrayList<>();
        for (Claim claim : claims) {
            if (claim.shadow() && pendingShadows.tryAcquire()) {
                List<Claim> alone = List.of(claim);
                shadows.add(new Petition(store, slots, alone, null, any -> false)
                        .ask(Action.TAKE)
                        .thenApply(shadow -> report(alone, shadow))
                        .whenComplete((shadow, failure) -> pendingShadows.release()));
            }
        }
        Verdict result = verdict.standings().isEmpty()
                ? Verdict.unlimited(claims.get(0).policy().name())
                : verdict;
        result.attach(shadows);
        return result;
    }

    private Verdict report(List<Claim> claims, Verdict verdict) {
        int first = 0;
        for (int c = 0; c < claims.size(); c++) {
            Claim claim = claims.get(c);
            report(claim, verdict, first);
            first += claim.limits().size();
        }
        return verdict;
    }

    private void report(Claim claim, Verdict verdict, int first) {
        Standing refusing = null;
        Standing soft = null;
        boolean degraded = false;
        for (int i = first; i < first + claim.limits().size(); i++) {
            Standing standing = verdict.standings().get(i);
            degraded |= standing.outcome().degraded();
            if (!standing.outcome().fits() && (refusing == null || standing.outranks(refusing))) {
                refusing = standing;
            } else if (standing.aboveSoftLimit()) {
                soft = standing;
            }
        }
        if (degraded) {
            claim.signal(Signal.FALLBACK);
        }
        if (verdict.allowed()) {
            claim.signal(Signal.ALLOWED);
            if (soft != null) {
                claim.signal(Signal.SOFT_LIMIT);
                if (!claim.shadow()) {
                    episodes.passedSoftLimit(soft);
                }
            }
        } else if (refusing != null && claim.shadow()) {
            claim.signal(Signal.SHADOW_REFUSED);
        } else if (refusing != null && !refusing.hasFigures()) {
            claim.signal(Signal.UNAVAILABLE);
        } else if (refusing != null) {
            claim.signal(Signal.REFUSED);
            episodes.refused(refusing);
        }
    }

    /** Tells where the claim stands, whatever its policy's mode, and spends nothing. */
    public Verdict peek(Claim claim) {
        return new Petition(store, slots, List.of(claim), null, any -> false)
                .ask(Action.PEEK)
                .join();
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
                        Stream.of(claim.limits(), terms.limits(null)),
                        terms.policy().plans().keySet().stream().map(terms::limits))
                .flatMap(List::stream)
                .filter(limit -> !limit.slots())
                .forEach(limit -> charges.put(
                        limit.name(),
                        Charge.of(Action.RESET, limit, claim.caller().key(), 0)));
        return charges.isEmpty()
                || store.apply(List.copyOf(charges.values())).join().stream().noneMatch(Outcome::degraded);
    }

    /** Gives back leases and forgets refusals, so that the next decisions are the store's own. */
    public void forgetLocalAnswers() {
        forget.run();
    }

    /** Lets every key be news again. */
    public void forgetEpisodes() {
        episodes.clear();
    }

    /** Runs every few seconds by itself; a test that moves the clock calls it too. */
    public void renewSlots() {
        slots.renewAll();
    }

    /** Reports each decision's nanoseconds, less those that {@code max-wait} held it. */
    public void timeWith(LongConsumer nanos) {
        latency = nanos;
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
        forget.run();
    }
}
