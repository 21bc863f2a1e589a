package dev.ratelimit.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Holds a bounded number of requests. */
final class WaitingRoom {

    private static final int CROWD = 24;

    private final AtomicInteger asking = new AtomicInteger();
    private final int size;
    private final Semaphore places;
    private final ScheduledExecutorService timer;

    WaitingRoom(int size, ScheduledExecutorService timer) {
        this.size = size;
        this.places = new Semaphore(size);
        this.timer = timer;
    }

    int occupants() {
        return size - places.availablePermits();
    }

    /**
     * Blocks for the store's answer, which takes no place. In a crowd it first lets the other threads run: by its next
     * turn the answer has often come, and sleeping and waking would cost as much as the rest of the decision.
     */
    @SuppressWarnings("ThreadPriorityCheck") // Nothing depends on the yield but speed.
    <T> T answerTo(CompletableFuture<T> question) {
        if (question.isDone()) {
            return question.join();
        }
        try {
            if (asking.incrementAndGet() > CROWD) {
                Thread.yield();
            }
            return question.join();
        } finally {
            asking.decrementAndGet();
        }
    }

    /** Holds the calling thread. False if there is no place, or the thread is interrupted, which it then stays. */
    boolean sleep(long micros) {
        if (!places.tryAcquire()) {
            return false;
        }
        long until = System.nanoTime() + micros * 1_000;
        while (until - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(until - System.nanoTime());
        }
        places.release();
        return !Thread.currentThread().isInterrupted();
    }

    /** Completes after the time; null if there is no place, or the application is stopping. */
    @Nullable
    CompletableFuture<Void> hold(long micros) {
        if (!places.tryAcquire()) {
            return null;
        }
        CompletableFuture<Void> over = new CompletableFuture<>();
        Runnable leave = () -> {
            places.release();
            over.complete(null);
        };
        try {
            var unused = timer.schedule(leave, micros, TimeUnit.MICROSECONDS);
            return over;
        } catch (RejectedExecutionException stopping) {
            places.release();
            return null;
        }
    }
}
