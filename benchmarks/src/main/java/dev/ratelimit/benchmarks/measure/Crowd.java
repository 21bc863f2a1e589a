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
public record Crowd(Limiter limiter, List<Caller> callers, int threads) {

    private static final Executor THREADS = Executors.newCachedThreadPool(new CustomizableThreadFactory("caller-"));

    /** Random callers, each thread asking again as soon as it has its answer. */
    Tally flatOut(Duration duration) {
        AtomicBoolean timeUp = new AtomicBoolean();
        Executor afterDuration =
                CompletableFuture.delayedExecutor(duration.toNanos(), TimeUnit.NANOSECONDS, Runnable::run);
        return run(() -> afterDuration.execute(() -> timeUp.set(true)), member -> {
            while (!timeUp.get()) {
                member.ask(anyCaller());
            }
        });
    }

    /** The same, from one thread. */
    Tally alone(Duration duration) {
        return new Crowd(limiter, callers, 1).flatOut(duration);
    }

    /** Every caller, this many times. */
    Tally each(int times) {
        AtomicInteger next = new AtomicInteger();
        return run(() -> {}, member -> {
            for (int n = next.getAndIncrement(); n < times * callers.size(); n = next.getAndIncrement()) {
                member.ask(callers.get(n % callers.size()));
            }
        });
    }

    /** Random callers at an even rate. Latency runs from when a request was due, so a stall counts for all it delays. */
    public Tally paced(double perSecond, Duration duration) {
        AtomicInteger next = new AtomicInteger();
        AtomicLong start = new AtomicLong();
        double requests = perSecond * duration.toNanos() / 1e9;
        // The first is due a little later, when every thread has woken.
        return run(() -> start.set(System.nanoTime() + 5_000_000), member -> {
            for (int n = next.getAndIncrement(); n < requests; n = next.getAndIncrement()) {
                long due = start.get() + (long) (n * 1e9 / perSecond);
                while (due - System.nanoTime() > 0) {
                    LockSupport.parkNanos(due - System.nanoTime());
                }
                member.ask(anyCaller());
                member.latencies.add(System.nanoTime() - due);
            }
        });
    }

    private Caller anyCaller() {
        return callers.get(ThreadLocalRandom.current().nextInt(callers.size()));
    }

    private Tally run(Runnable onStart, Consumer<Member> script) {
        Phaser ready = new Phaser(threads + 1);
        Phaser go = new Phaser(1);
        List<CompletableFuture<Member>> running = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> {
                            // Made by its own thread, so that no two members' counters share a cache line.
                            Member member = new Member(limiter);
                            ready.arrive();
                            go.awaitAdvance(0);
                            script.accept(member);
                            return member;
                        },
                        THREADS))
                .limit(threads)
                .toList();
        ready.arriveAndAwaitAdvance();
        onStart.run();
        long start = System.nanoTime();
        go.arrive();
        List<Member> members = running.stream().map(CompletableFuture::join).toList();
        return sum(members, Duration.ofNanos(System.nanoTime() - start));
    }

    private static Tally sum(List<Member> members, Duration elapsed) {
        return new Tally(
                members.stream().mapToLong(member -> member.admitted).sum(),
                members.stream().mapToLong(member -> member.refused).sum(),
                members.stream().mapToLong(member -> member.failed).sum(),
                members.stream()
                        .filter(member -> member.failed > 0)
                        .map(member -> member.failure)
                        .findAny()
                        .orElse(""),
                elapsed,
                members.stream()
                        .flatMap(member -> member.latencies.stream())
                        .sorted()
                        .toList());
    }

    private static final class Member {

        private final Limiter limiter;
        private final List<Long> latencies = new ArrayList<>();
        private long admitted;
        private long refused;
        private long failed;
        private String failure = "";

        Member(Limiter limiter) {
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
