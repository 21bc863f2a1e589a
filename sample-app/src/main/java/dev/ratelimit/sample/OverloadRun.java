package dev.ratelimit.sample;

import dev.ratelimit.RateLimitExceededException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Sends both halves of the {@link Stockroom} the same steady load for 16 seconds, and slows them down in the middle. A
 * browser has too few connections to make this load. It calls the bean, since over HTTP the half without shedding would
 * take all of the server's threads from the other.
 */
final class OverloadRun {

    private static final int PER_SECOND = 100;
    private static final int PER_STEP = PER_SECOND / 2;
    private static final int SLOW_FROM = 2 * PER_SECOND;
    private static final int SLOW_UNTIL = 12 * PER_SECOND;
    private static final int REQUESTS = 16 * PER_SECOND;
    private static final int CUSTOMERS = 200;

    record Progress(
            boolean running,
            boolean cutShort,
            long workMillis,
            Outcomes.Summary withShedding,
            Outcomes.Summary withoutShedding) {}

    private interface Request {
        void send() throws InterruptedException, TimeoutException;
    }

    private final Stockroom stockroom;
    private final Duration slowWorkTime;
    private final Outcomes withShedding = new Outcomes();
    private final Outcomes withoutShedding = new Outcomes();

    /** A thread for each request in flight. The pool's longest wait keeps that to a few hundred. */
    private final ExecutorService threads = Executors.newCachedThreadPool();

    private volatile boolean stopped;

    OverloadRun(Stockroom stockroom, Duration slowWorkTime) {
        this.stockroom = stockroom;
        this.slowWorkTime = slowWorkTime;
    }

    void start() {
        threads.execute(this::sendAll);
    }

    /** Sends no more. The requests in flight end by themselves. */
    void stop() {
        stopped = stopped || !threads.isShutdown();
    }

    boolean isRunning() {
        return !threads.isTerminated();
    }

    Progress progress() {
        return new Progress(
                isRunning(), stopped, slowWorkTime.toMillis(), withShedding.summary(), withoutShedding.summary());
    }

    /** By the clock, however slow the answers are, as independent customers would. */
    private void sendAll() {
        long began = System.nanoTime();
        try {
            for (int i = 0; i < REQUESTS && !stopped; i++) {
                TimeUnit.NANOSECONDS.sleep(began + TimeUnit.SECONDS.toNanos(i) / PER_SECOND - System.nanoTime());
                stockroom.setWorkTime(i >= SLOW_FROM && i < SLOW_UNTIL ? slowWorkTime : Stockroom.HEALTHY);
                int step = i / PER_STEP;
                String customer = "customer-" + ThreadLocalRandom.current().nextInt(CUSTOMERS);
                threads.execute(() -> time(() -> stockroom.checkWithShedding(customer), withShedding, step));
                threads.execute(() -> time(stockroom::checkWithoutShedding, withoutShedding, step));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            stockroom.setWorkTime(Stockroom.HEALTHY);
            threads.shutdown();
        }
    }

    private static void time(Request request, Outcomes outcomes, int step) {
        long sent = System.nanoTime();
        try {
            request.send();
        } catch (RateLimitExceededException shed) {
            outcomes.shed(step);
            return;
        } catch (TimeoutException gaveUp) {
            outcomes.timedOut(step);
            return;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        outcomes.answered(step, Duration.ofNanos(System.nanoTime() - sent));
    }
}
