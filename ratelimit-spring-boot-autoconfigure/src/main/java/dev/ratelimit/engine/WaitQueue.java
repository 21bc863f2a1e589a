package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Holds a bounded number of requests until their time comes. */
final class WaitQueue {

    private static final int BUSY_THREADS = 24;

    private final AtomicInteger awaitingAnswers = new AtomicInteger();
    private final int capacity;
    private final Semaphore places;
    private final ScheduledExecutorService timer;

    WaitQueue(int capacity, ScheduledExecutorService timer) {
        this.capacity = capacity;
        this.places = new Semaphore(capacity);
        this.timer = timer;
    }

    int size() {
        return capacity - places.availablePermits();
    }

    /**
     * Blocks for the store's answer, which takes no place. Among many threads it first lets the others run: by its next
     * turn the answer has often come, and sleeping and waking would cost as much as the rest of the decision.
     */
    @SuppressWarnings("ThreadPriorityCheck") // Nothing depends on the yield but speed.
    void awaitAnswer(CompletableFuture<Void> answer) {
        if (answer.isDone()) {
            answer.join();
            return;
        }
        try {
            if (awaitingAnswers.incrementAndGet() > BUSY_THREADS) {
                Thread.yield();
            }
            answer.join();
        } finally {
            awaitingAnswers.decrementAndGet();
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

    /** Completes with true after the time; at once with false if there is no place, or the application is stopping. */
    CompletableFuture<Boolean> schedule(long micros) {
        if (!places.tryAcquire()) {
            return completedFuture(false);
        }
        CompletableFuture<Boolean> slept = new CompletableFuture<>();
        try {
            var unused = timer.schedule(() -> slept.complete(true), micros, TimeUnit.MICROSECONDS);
        } catch (RejectedExecutionException stopping) {
            slept.complete(false);
        }
        return slept.whenComplete((done, failure) -> places.release());
    }
}
