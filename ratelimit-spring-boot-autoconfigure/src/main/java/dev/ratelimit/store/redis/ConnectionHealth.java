package dev.ratelimit.store.redis;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Judges whether a connection still answers in time, on that connection's thread. An idle one is pinged, so that health
 * is true without traffic, and no firewall forgets it.
 */
final class ConnectionHealth {

    private static final int MAX_TIMEOUTS_IN_A_ROW = 3;
    private static final long IDLE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long MEASURING_NANOS = Duration.ofMillis(30).toNanos();

    private final Connection connection;
    private final DeadlineTimer timer;
    private final FlushPolicy flushPolicy;

    private int timeoutsInARow;
    private long answeredAt;
    private boolean pinging;

    ConnectionHealth(Connection connection, DeadlineTimer timer, FlushPolicy flushPolicy) {
        this.connection = connection;
        this.timer = timer;
        this.flushPolicy = flushPolicy;
        this.answeredAt = timer.now();
    }

    /** Only for an answer in time: a Redis that is always late is of no more use than a silent one. */
    void answered(long sentAt) {
        timeoutsInARow = 0;
        answeredAt = timer.now();
        flushPolicy.answered(sentAt);
    }

    void timedOut() {
        timeoutsInARow++;
    }

    boolean dead() {
        return timeoutsInARow >= MAX_TIMEOUTS_IN_A_ROW;
    }

    /** To be called on each tick that finds nothing in flight. */
    void idle() {
        if (!pinging && (timeoutsInARow > 0 || timer.now() - answeredAt >= IDLE_NANOS)) {
            var unused = ping();
        }
    }

    /** Pings until the link has proved fast, or has had a fair chance to. */
    CompletableFuture<Boolean> measure() {
        return measureUntil(timer.now() + MEASURING_NANOS);
    }

    private CompletableFuture<Boolean> measureUntil(long end) {
        return flushPolicy.slowLink() && timer.now() < end
                ? ping().thenCompose(
                                answered -> answered ? measureUntil(end) : CompletableFuture.completedFuture(false))
                : CompletableFuture.completedFuture(true);
    }

    private CompletableFuture<Boolean> ping() {
        pinging = true;
        long sentAt = System.nanoTime();
        return timer.withDeadline(timer.deadline(), connection::ping)
                .exceptionally(late -> false)
                .thenApplyAsync(
                        answered -> {
                            pinging = false;
                            if (answered) {
                                answered(sentAt);
                            } else {
                                timedOut();
                            }
                            return answered;
                        },
                        timer.loop());
    }
}
