package dev.ratelimit.store.redis;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * The clock that deadlines run on, in nanoseconds. It advances on the thread that reads Redis's replies, a tick at a
 * time, so a pause or a starved processor, during which no reply could have been read, is not held against Redis.
 */
final class DeadlineTimer {

    private static final long LONGEST_TICK = Duration.ofMillis(10).toNanos();
    private static final int FEWEST_TICKS_PER_DEADLINE = 20;
    private static final int MAX_TIMEOUTS = 50_000;

    private final ScheduledExecutorService loop;
    private final long allowed;
    private final long tick;
    private final TimeoutException timeout;
    private final Set<Runnable> listeners = new CopyOnWriteArraySet<>();
    private final Set<Timeout> timeouts = ConcurrentHashMap.newKeySet();

    private volatile long now;
    private volatile boolean stopped;
    private long lastTickAt = System.nanoTime();

    DeadlineTimer(ScheduledExecutorService loop, Duration deadline) {
        this.loop = loop;
        this.allowed = deadline.toNanos();
        this.tick = Math.min(LONGEST_TICK, allowed / FEWEST_TICKS_PER_DEADLINE);
        this.timeout = new TimeoutException("No answer within " + deadline.toMillis() + " ms");
        var unused = loop.scheduleWithFixedDelay(this::onTick, tick, tick, TimeUnit.NANOSECONDS);
    }

    /** The one thread that does all input and output. */
    ScheduledExecutorService loop() {
        return loop;
    }

    long now() {
        return now;
    }

    /** When something that starts now is late. */
    long deadline() {
        return now + allowed;
    }

    TimeoutException timeout() {
        return timeout;
    }

    /** Runs the listener on every tick. */
    void add(Runnable listener) {
        listeners.add(listener);
    }

    void remove(Runnable listener) {
        listeners.remove(listener);
    }

    /** The work's result, or a timeout at the deadline. For rare things: a batcher times its decisions in bulk. */
    <T> CompletableFuture<T> withDeadline(long deadline, Supplier<CompletableFuture<T>> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Timeout pending = new Timeout(result, deadline);
        timeouts.add(pending);
        var unused = result.whenComplete((value, failure) -> timeouts.remove(pending));
        if (stopped || timeouts.size() > MAX_TIMEOUTS) {
            result.completeExceptionally(timeout);
        } else {
            var unusedWork = CompletableFuture.completedFuture(work)
                    .thenCompose(Supplier::get)
                    .handle((value, failure) ->
                            failure == null ? result.complete(value) : result.completeExceptionally(failure));
        }
        return result;
    }

    /** Leaves nobody waiting for a tick that will not come. */
    void stop() {
        stopped = true;
        expire(Long.MAX_VALUE);
    }

    private void onTick() {
        long at = System.nanoTime();
        long time = now + Math.min(at - lastTickAt, 2 * tick);
        now = time;
        lastTickAt = at;
        listeners.forEach(Runnable::run);
        expire(time);
    }

    private void expire(long time) {
        for (Timeout pending : timeouts) {
            if (pending.deadline <= time) {
                pending.result.completeExceptionally(timeout);
            }
        }
    }

    private record Timeout(CompletableFuture<?> result, long deadline) {}
}
