package dev.ratelimit.store.memory;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.ratelimit.policy.Span;
import dev.ratelimit.store.Account;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Backend;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Meter;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Reading;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * Keeps usage in at most a tenth of the heap. Past that the least used accounts are dropped, so a flood of fresh keys
 * does not free a busy one.
 */
public final class MemoryStore implements Backend {

    /** An account is kept this much longer than it matters, so that its expiry seldom has to be moved. */
    private static final long GRACE = Span.MINUTE;

    private final Ticker ticker;
    private final StoreStatus status = new StoreStatus("memory", null, null, Instant.now());
    private final Cache<Account, Cell> cells;

    /** One for each bit of a long, which is how a decision takes several in a fixed order. */
    private final ReentrantLock[] locks =
            Stream.generate(ReentrantLock::new).limit(Long.SIZE).toArray(ReentrantLock[]::new);

    public MemoryStore(Ticker ticker) {
        this(ticker, Runtime.getRuntime().maxMemory() / 10);
    }

    MemoryStore(Ticker ticker, long maxBytes) {
        this.ticker = ticker;
        this.cells = Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(maxBytes)
                .<Account, Cell>weigher((account, cell) -> cell.weighed)
                .expireAfter(Expiry.<Account, Cell>writing(
                        (account, cell) -> Duration.ofMillis((cell.keptUntil - ticker.micros()) / 1_000)))
                .build();
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        long stripes = 0;
        for (int i = 0; i < charges.size(); i++) {
            stripes |= 1L << (charges.get(i).key().slot() % Long.SIZE);
        }
        Reading[] readings = new Reading[charges.size()];
        long now;
        for (long rest = stripes; rest != 0; rest &= rest - 1) {
            locks[Long.numberOfTrailingZeros(rest)].lock();
        }
        try {
            now = ticker.micros();
            decide(charges, readings, now);
        } finally {
            for (long rest = stripes; rest != 0; rest &= rest - 1) {
                locks[Long.numberOfTrailingZeros(rest)].unlock();
            }
        }
        List<Outcome> outcomes = new ArrayList<>(readings.length);
        for (int i = 0; i < readings.length; i++) {
            Charge charge = charges.get(i);
            outcomes.add(Meter.of(charge.limit()).outcome(charge, readings[i], now, this));
        }
        return completedFuture(outcomes);
    }

    private void decide(List<Charge> charges, Reading[] readings, long now) {
        Action action = charges.get(0).action();
        Cell[] found = new Cell[readings.length];
        boolean fits = true;
        for (int i = 0; i < readings.length; i++) {
            Charge charge = charges.get(i);
            if (action == Action.RESET) {
                cells.invalidate(charge.account());
            }
            Cell cell = cells.getIfPresent(charge.account());
            found[i] = cell != null ? cell : Cell.of(charge.limit());
            readings[i] = found[i].read(charge, now);
            fits &= readings[i].fits();
        }
        if (fits && action != Action.PEEK && action != Action.RESET) {
            for (int i = 0; i < readings.length; i++) {
                commit(charges.get(i), found[i], readings[i], now);
            }
        }
    }

    private void commit(Charge charge, Cell cell, Reading reading, long now) {
        long mattersUntil = cell.commit(charge, reading, now);
        if (mattersUntil + GRACE / 2 > cell.keptUntil || cell.bytes() > cell.weighed) {
            cell.keptUntil = mattersUntil + GRACE;
            cell.weighed = cell.bytes();
            cells.put(charge.account(), cell);
        }
    }

    /** Forgets all usage. */
    public void clear() {
        cells.invalidateAll();
    }

    long accounts() {
        cells.cleanUp();
        return cells.estimatedSize();
    }

    @Override
    public StoreStatus status() {
        return status;
    }

    @Override
    public boolean shared() {
        return false;
    }

    @Override
    public void close() {}
}
