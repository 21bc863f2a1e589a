package dev.ratelimit.web;

import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Measures the wait in a server's queue, without touching how the server is set up: while requests come, it puts an
 * empty task in the same queue every few milliseconds.
 */
public final class QueueProbe {

    private static final long INTERVAL_NANOS = 5_000_000;
    private static final int MAX_QUEUED = 1_000;

    private final Executor executor;
    private final Queue<Long> queuedAt = new ArrayBlockingQueue<>(MAX_QUEUED);
    private final AtomicLong lastSentAt = new AtomicLong(System.nanoTime());
    private volatile long lastRanAt;
    private volatile long lastWait;

    public QueueProbe(Executor executor) {
        this.executor = executor;
    }

    /** In seconds. */
    public double currentWait() {
        long now = System.nanoTime();
        long sentAt = lastSentAt.get();
        if (now - sentAt >= INTERVAL_NANOS && lastSentAt.compareAndSet(sentAt, now) && queuedAt.offer(now)) {
            try {
                executor.execute(this::ran);
            } catch (RejectedExecutionException full) {
                queuedAt.poll();
            }
        }
        Long oldest = queuedAt.peek();
        // An event loop runs its tasks in bursts, between which only the last one's wait tells the truth.
        long recent = now - lastRanAt < lastWait ? lastWait : 0;
        return Math.max(recent, oldest == null ? 0 : now - oldest) / 1e9;
    }

    private void ran() {
        Long at = queuedAt.poll();
        long now = System.nanoTime();
        lastWait = at == null ? 0 : now - at;
        lastRanAt = now;
    }
}
