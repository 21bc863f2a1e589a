package dev.ratelimit.sample;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Stands in for a database behind a small pool, for which queries queue. */
final class ConnectionPool {

    private static final int CONNECTIONS = 4;
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(3);

    private final Semaphore connections = new Semaphore(CONNECTIONS, true);

    void query(Duration workTime) throws InterruptedException, TimeoutException {
        if (!connections.tryAcquire(LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
            throw new TimeoutException("No connection came free.");
        }
        try {
            Thread.sleep(workTime.toMillis());
        } finally {
            connections.release();
        }
    }
}
