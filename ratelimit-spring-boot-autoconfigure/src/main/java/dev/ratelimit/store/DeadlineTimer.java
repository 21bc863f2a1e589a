package dev.ratelimit.store;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * The clock that deadlines run on, in nanoseconds. It advances a tick at a time, so a pause or a starved processor,
 * during which no reply could have been read, is not held against the store.
 */
public final class DeadlineTimer {

    private static final long LONGEST_TICK = Duration.ofMillis(10).toNanos();
    private static final int FEWEST_TICKS_PER_DEADLINE = 20;

    private final ScheduledExecutorService thread;
    private final long allowed;
    private final long tick;
    private final TimeoutException timeout;
    private final Set<Runnable> listeners = new CopyOnWriteArraySet<>();

    private volatile long now;
    private long lastTickAt = System.nanoTime();

    public DeadlineTimer(ScheduledExecutorService thread, Duration deadline) {
        this.thread = thread;
        this.allowed = deadline.toNanos();
        this.tick = Math.min(LONGEST_TICK, allowed / FEWEST_TICKS_PER_DEADLINE);
        this.timeout = new TimeoutException("No answer within " + deadline.toMillis() + " ms");
        var unused =
                thread.scheduleWithFixedDelay(ThreadScheduler.guarded(this::onTick), tick, tick, TimeUnit.NANOSECONDS);
    }

    public long now() {
        return now;
    }

    /** How long a decision may wait. */
    public long allowed() {
        return allowed;
    }

    /** When something that starts now is late. */
    public long deadline() {
        return now + allowed;
    }

    public boolean isPast(long deadline) {
        return now >= deadline || thread.isShutdown();
    }

    public TimeoutException timeout() {
        return timeout;
    }

    /** Runs the listener on every tick. It must not block. */
    public void add(Runnable listener) {
        listeners.add(listener);
    }

    public void remove(Runnable listener) {
        listeners.remove(listener);
    }

    /** Runs the task on the timer's thread, unless that has stopped. It must not block. */
    public void schedule(Runnable task, long delayNanos) {
        try {
            var unused = thread.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException stopped) {
            // Every connection has been closed by then.
        }
    }

    /** Leaves nobody waiting for a tick that will not come. */
    public void stop() {
        thread.shutdownNow();
        listeners.forEach(Runnable::run);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the timer's thread writes it.
    private void onTick() {
        long at = System.nanoTime();
        now += Math.min(at - lastTickAt, 2 * tick);
        lastTickAt = at;
        listeners.forEach(Runnable::run);
    }
}
