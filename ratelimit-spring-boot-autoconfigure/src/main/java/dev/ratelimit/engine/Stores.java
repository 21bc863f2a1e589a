package dev.ratelimit.engine;

import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.store.Accounts;
import dev.ratelimit.store.Backlog;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.FanOut;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.Leases;
import dev.ratelimit.store.MemoryStore;
import dev.ratelimit.store.RefusalCache;
import dev.ratelimit.store.Scheduler;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreRouter;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Warning;
import dev.ratelimit.store.WriteBehindStore;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The engine's stores. A policy counts in the database if it asks to, and otherwise in Redis or else in memory. */
final class Stores implements AutoCloseable {

    /** A shared store, and what stands between it and decisions. */
    private record Sharing(SharedStore store, Backlog backlog, Leases leases, Store router) {

        static Sharing of(SharedStore store, KeyStates states, Scheduler scheduler) {
            Backlog backlog = new Backlog(store, states, scheduler);
            WriteBehindStore direct = new WriteBehindStore(store, states, backlog);
            Leases leases = new Leases(direct, states);
            return new Sharing(store, backlog, leases, new StoreRouter(direct, leases));
        }
    }

    final MemoryStore memory;

    /** Takes any charge. */
    final Store usage;

    /** Null where every store is as quick as a cache. */
    final @Nullable RefusalCache refusals;

    private final @Nullable SharedStore database;

    /** The first also keeps the bans. */
    private final List<Sharing> shared;

    private final StoreStatus inMemory = new StoreStatus("memory", null, null, Instant.now());

    Stores(@Nullable SharedStore redis, @Nullable SharedStore database, KeyStates states, Scheduler scheduler) {
        this.memory = new MemoryStore(states.ticker());
        this.database = database;
        this.shared = Stream.concat(Stream.ofNullable(redis), Stream.ofNullable(database))
                .map(store -> Sharing.of(store, states, scheduler))
                .toList();
        this.refusals = shared.isEmpty() ? null : new RefusalCache(states.ticker());
        Store others = redis == null ? memory : shared.get(0).router;
        this.usage = database == null ? others : byPolicy(others);
    }

    private Store byPolicy(Store others) {
        Store bans = shared.get(0).router;
        Store inDatabase = shared.get(shared.size() - 1).router;
        Function<Charge, Store> route = charge ->
                charge.limit().isBan() ? bans : charge.limit().distribution().inDatabase() ? inDatabase : others;
        return (charges, callerWaits) -> FanOut.apply(charges, route, callerWaits);
    }

    /** The one through which instances share bans and overrides; null if they share nothing. */
    @Nullable
    SharedStore first() {
        return shared.isEmpty() ? null : shared.get(0).store;
    }

    @Nullable
    Accounts accountsOf(PolicyDefinition policy) {
        return shared.isEmpty() && !policy.distribution().divided()
                ? memory.accounts()
                : database != null && policy.distribution().inDatabase() ? database.accounts() : null;
    }

    StoreStatus status() {
        return shared.stream()
                .map(each -> each.store.status())
                .reduce(StoreStatus::and)
                .orElse(inMemory);
    }

    Stream<Warning> warnings() {
        return shared.stream().flatMap(each -> each.store.warnings().stream());
    }

    void maintain() {
        for (Sharing each : shared) {
            each.leases.sweep();
            each.backlog.flush();
        }
    }

    void forgetLocalAnswers() {
        shared.forEach(each -> each.leases.forget());
        if (refusals != null) {
            refusals.forget();
        }
    }

    @Override
    public void close() {
        shared.forEach(each -> each.leases.close());
        shared.forEach(each -> each.backlog.close());
        shared.forEach(each -> each.store.close());
    }
}
