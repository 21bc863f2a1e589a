package dev.ratelimit.web.reactive;

import dev.ratelimit.engine.Engine;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Threads that may block, for the work that cannot wait for a decision in any other way. */
public final class Workers implements AutoCloseable {

    private static final int MIN_THREADS = 200;
    private static final int QUEUED_PER_THREAD = 1_000;
    private static final int IDLE_SECONDS = 60;

    private final Scheduler threads;

    /**
     * @param virtualThreads the application's, if it has them
     * @param maxWaiters the most threads that {@code max-wait} may hold; as many again are left for the rest
     */
    public Workers(@Nullable Executor virtualThreads, int maxWaiters) {
        int most = (int) Math.min(Engine.MAX_ASYNC_WAITERS, Math.max(MIN_THREADS, 2L * maxWaiters));
        threads = virtualThreads != null
                ? Schedulers.fromExecutor(virtualThreads)
                : Schedulers.newBoundedElastic(most, QUEUED_PER_THREAD, "ratelimit-worker", IDLE_SECONDS, true);
    }

    /** Not an {@link Executor} itself: such a bean would stop Boot from making the application's. */
    void execute(Runnable task) {
        threads.schedule(task);
    }

    @Override
    public void close() {
        threads.dispose();
    }
}
