package dev.ratelimit.store;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Background work. An executor never runs a periodic task again once it has thrown. */
public final class Periodic {

    private static final Log log = LogFactory.getLog(Periodic.class);

    private Periodic() {}

    /** Runs the task again and again, whatever it throws. Its first failure is logged. */
    public static void schedule(ScheduledExecutorService executor, Duration delay, Runnable task) {
        var unused =
                executor.scheduleWithFixedDelay(guarded(task), delay.toNanos(), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    public static Runnable guarded(Runnable task) {
        AtomicBoolean logged = new AtomicBoolean();
        return () -> {
            try {
                task.run();
            } catch (RuntimeException | Error failure) {
                if (!logged.getAndSet(true)) {
                    log.error("The rate limiter's background work failed, and will be tried again", failure);
                }
            }
        };
    }

    /** Daemon threads named {@code ratelimit-<job>}. */
    public static ThreadFactory threads(String job) {
        return task -> {
            Thread thread = new Thread(task, "ratelimit-" + job);
            thread.setDaemon(true);
            return thread;
        };
    }
}
