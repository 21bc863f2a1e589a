package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.key.ClientKey;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Holds a bounded number of requests until their time comes. No one key can take all the places. */
final class WaitQueue {

    private final int capacity;
    private final ScheduledExecutorService timer;
    private final Map<ClientKey, Integer> placesByKey = new HashMap<>();

    private volatile int size;

    WaitQueue(int capacity, ScheduledExecutorService timer) {
        this.capacity = capacity;
        this.timer = timer;
    }

    int size() {
        return size;
    }

    /** The last quarter of the places is kept for keys that hold few. */
    private synchronized boolean enter(ClientKey key) {
        int free = capacity - size;
        if (free == 0 || (free <= capacity / 4 && placesByKey.getOrDefault(key, 0) > free / 4)) {
            return false;
        }
        placesByKey.merge(key, 1, Integer::sum);
        size = size + 1;
        return true;
    }

    private synchronized void leave(ClientKey key) {
        placesByKey.computeIfPresent(key, (same, places) -> places == 1 ? null : places - 1);
        size = size - 1;
    }

    /** Holds the calling thread. False if there is no place, or the thread is interrupted, which it then stays. */
    boolean sleep(ClientKey key, long micros) {
        if (!enter(key)) {
            return false;
        }
        long until = System.nanoTime() + micros * 1_000;
        while (until - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(until - System.nanoTime());
        }
        leave(key);
        return !Thread.currentThread().isInterrupted();
    }

    /**
     * Completes with true after the time; with false if there is no place, it is abandoned, or the application stops.
     */
    CompletableFuture<Boolean> schedule(ClientKey key, long micros, CompletableFuture<Boolean> abandoned) {
        if (abandoned.isDone() || !enter(key)) {
            return completedFuture(false);
        }
        CompletableFuture<Boolean> slept = new CompletableFuture<>();
        try {
            Future<?> alarm = timer.schedule(() -> slept.complete(true), micros, TimeUnit.MICROSECONDS);
            // Unlike a plain callback, this is dropped once either completes, however often a request polls.
            var unused = CompletableFuture.anyOf(slept, abandoned).thenRun(() -> {
                alarm.cancel(false);
                slept.complete(false);
            });
        } catch (RejectedExecutionException stopping) {
            slept.complete(false);
        }
        return slept.whenComplete((done, failure) -> leave(key));
    }
}
