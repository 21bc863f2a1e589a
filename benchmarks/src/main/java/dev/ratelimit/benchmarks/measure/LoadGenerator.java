package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Limiter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Threads that call a limiter together. */
public record LoadGenerator(Limiter limiter, List<Caller> callers, int threads) {

    private static final Executor THREADS = Executors.newCachedThreadPool(new CustomizableThreadFactory("caller-"));

    /** Random callers, each thread asking again as soon as it has its answer. */
    LoadResult flatOut(Duration duration) {
        AtomicBoolean timeUp = new AtomicBoolean();
        Executor afterDuration =
                CompletableFuture.delayedExecutor(duration.toNanos(), TimeUnit.NANOSECONDS, Runnable::run);
        return run(() -> afterDuration.execute(() -> timeUp.set(true)), worker -> {
            while (!timeUp.get()) {
                worker.ask(anyCaller());
            }
        });
    }

    /** The same, from one thread. */
    LoadResult alone(Duration duration) {
        return new LoadGenerator(limiter, callers, 1).flatOut(duration);
    }

    /** Every caller, this many times. */
    LoadResult each(int times) {
        AtomicInteger next = new AtomicInteger();
        return run(() -> {}, worker -> {
            for (int n = next.getAndIncrement(); n < times * callers.size(); n = next.getAndIncrement()) {
                worker.ask(callers.get(n % callers.size()));
            }
        });
    }

    /**
     * Random callers at an even rate. Latency runs from when a request was due, so a stall counts for all it delays.
     */
    public LoadResult paced(double perSecond, Duration duration) {
        AtomicInteger next = new AtomicInteger();
        AtomicLong start = new AtomicLong();
        double requests = perSecond * duration.toNanos() / 1e9;
        // The first is due a little later, when every thread has woken.
        return run(() -> start.set(System.nanoTime() + 5_000_000), worker -> {
            for (int n = next.getAndIncrement(); n < requests; n = next.getAndIncrement()) {
                long due = start.get() + (long) (n * 1e9 / perSecond);
                while (due - System.nanoTime() > 0) {
                    LockSupport.parkNanos(due - System.nanoTime());
                }
                worker.ask(anyCaller());
                worker.latencies.add(System.nanoTime() - due);
            }
        });
    }

    private Caller anyCaller() {
        return callers.get(ThreadLocalRandom.current().nextInt(callers.size()));
    }

    private LoadResult run(Runnable onStart, Consumer<Worker> script) {
        Phaser ready = new Phaser(threads + 1);
        Phaser go = new Phaser(1);
        List<CompletableFuture<Worker>> running = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> {
                            // Made by its own thread, so that no two workers' counters share a cache line.
                            Worker worker = new Worker(limiter);
                            ready.arrive();
                            go.awaitAdvance(0);
                            script.accept(worker);
                            return worker;
                        },
                        THREADS))
                .limit(threads)
                .toList();
        ready.arriveAndAwaitAdvance();
        onStart.run();
        long start = System.nanoTime();
        go.arrive();
        List<Worker> workers = running.stream().map(CompletableFuture::join).toList();
        return sum(workers, Duration.ofNanos(System.nanoTime() - start));
    }

    private static LoadResult sum(List<Worker> workers, Duration elapsed) {
        return new LoadResult(
                workers.stream().mapToLong(worker -> worker.admitted).sum(),
                workers.stream().mapToLong(worker -> worker.refused).sum(),
                workers.stream().mapToLong(worker -> worker.failed).sum(),
                workers.stream()
                        .filter(worker -> worker.failed > 0)
                        .map(worker -> worker.failure)
                        .findAny()
                        .orElse(""),
                elapsed,
                workers.stream()
                        .flatMap(worker -> worker.latencies.stream())
                        .sorted()
                        .toList());
    }

    private static final class Worker {

        private final Limiter limiter;
        private final List<Long> latencies = new ArrayList<>();
        private long admitted;
        private long refused;
        private long failed;
        private String failure = "";

        Worker(Limiter limiter) {
            this.limiter = limiter;
        }

        void ask(Caller caller) {
            try {
                if (limiter.admit(caller)) {
                    admitted++;
                } else {
                    refused++;
                }
            } catch (RuntimeException e) {
                failed++;
                failure = e.toString();
            }
        }
    }
}
