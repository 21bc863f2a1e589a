package dev.ratelimit.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Holds a bounded number of requests. */
final class WaitingRoom {

    private final Semaphore places;
    private final ScheduledExecutorService timer;

    WaitingRoom(int places, ScheduledExecutorService timer) {
        this.places = new Semaphore(places);
        this.timer = timer;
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
