package dev.ratelimit.store;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Something that makes limits less exact while Redis works. Health, a metric and the log report it. */
public final class Warning {

    private static final Log log = LogFactory.getLog(Warning.class);
    private static final long SHOWN_NANOS = Duration.ofMinutes(5).toNanos();

    private final String cause;
    private final String message;
    private final AtomicLong count = new AtomicLong();
    private final AtomicLong loggedAt = new AtomicLong(System.nanoTime() - SHOWN_NANOS);

    private volatile long lastAt = System.nanoTime() - SHOWN_NANOS;

    /** {@code cause} is the metric's tag. */
    public Warning(String cause, String message) {
        this.cause = cause;
        this.message = message;
    }

    /** Logs at most once in five minutes. */
    public void raise(long times) {
        long now = System.nanoTime();
        long logged = loggedAt.get();
        count.addAndGet(times);
        lastAt = now;
        if (now - logged >= SHOWN_NANOS && loggedAt.compareAndSet(logged, now)) {
            log.warn(message);
        }
    }

    public String cause() {
        return cause;
    }

    public long count() {
        return count.get();
    }

    /** The messages of those that were raised in the last five minutes. */
    public static List<String> recent(List<Warning> warnings) {
        return warnings.stream()
                .filter(warning -> System.nanoTime() - warning.lastAt < SHOWN_NANOS)
                .map(warning -> warning.message)
                .toList();
    }
}
