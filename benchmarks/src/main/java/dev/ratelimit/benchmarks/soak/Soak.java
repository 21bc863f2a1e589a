package dev.ratelimit.benchmarks.soak;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.measure.LoadGenerator;
import dev.ratelimit.benchmarks.measure.LoadResult;
import dev.ratelimit.benchmarks.soak.InstanceMain.Question;
import dev.ratelimit.testservers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps two instances under an even load while their Redis is frozen and thawed, then killed and restarted. */
public final class Soak {

    private static final int REQUESTS_PER_SECOND = 500;

    /** More than arrive within one deadline, so that no request waits for a connection. */
    private static final int CONNECTIONS = 200;

    private static final int QUOTA_REQUESTS_PER_SECOND = 100;

    private static final Duration BEFORE = Duration.ofSeconds(1);
    private static final Duration OUTAGE = Duration.ofSeconds(4);
    private static final Duration AFTER = Duration.ofSeconds(7);
    private static final Duration POLL = Duration.ofMillis(50);

    /** Few enough that the first outage meets them all, so that later growth is a leak. */
    private final List<Caller> callers = Caller.first(200);

    private final RedisServer redis;
    private final List<Instance> instances;

    private Soak(RedisServer redis, List<Instance> instances) {
        this.redis = redis;
        this.instances = instances;
    }

    /** Prints the report and returns whether every check passed. */
    public static boolean run(int cycles) {
        try (RedisServer redis = RedisServer.start();
                Instance first = new Instance(redis.url());
                Instance second = new Instance(redis.url())) {
            Soak soak = new Soak(redis, List.of(first, second));
            List<FaultRun> runs = new ArrayList<>();
            soak.run(Fault.NONE); // To warm up.
            runs.add(soak.run(Fault.NONE));
            for (int cycle = 0; cycle < cycles; cycle++) {
                runs.add(soak.run(Fault.FROZEN));
                runs.add(soak.run(Fault.KILLED));
            }
            SoakReport report = new SoakReport(runs, soak.spendQuota());
            System.out.print(report.markdown());
            return report.passed();
        }
    }

    private FaultRun run(Fault fault) {
        System.err.println("Fault: " + fault);
        long fallbacksBefore = total(Question.FALLBACKS);
        List<CompletableFuture<LoadResult>> loads =
                instances.stream().map(this::startLoad).toList();
        pause(BEFORE);
        fault.begin(redis);
        pause(OUTAGE);
        fault.end(redis);
        Duration recovery = watchRecovery(loads);
        long scriptCalls = redis.scriptCalls();
        instances.forEach(instance -> instance.admit(callers.get(0)));
        return new FaultRun(
                fault,
                loads.stream().map(CompletableFuture::join).toList(),
                total(Question.FALLBACKS) - fallbacksBefore,
                recovery,
                redis.scriptCalls() - scriptCalls >= instances.size(),
                total(Question.LIVE_HEAP_BYTES),
                total(Question.THREADS));
    }

    /** Asks for more than the quota through a freeze and a restart, and returns how much was admitted. */
    private long spendQuota() {
        Duration whole = BEFORE.plus(OUTAGE).plus(AFTER).multipliedBy(2);
        List<CompletableFuture<LoadResult>> loads = instances.stream()
                .map(instance -> new LoadGenerator(instance, List.of(InstanceMain.QUOTA_CALLER), CONNECTIONS))
                .map(generator -> CompletableFuture.supplyAsync(
                        () -> generator.paced(QUOTA_REQUESTS_PER_SECOND, whole), load -> new Thread(load).start()))
                .toList();
        for (Fault fault : List.of(Fault.FROZEN, Fault.KILLED)) {
            pause(BEFORE);
            fault.begin(redis);
            pause(OUTAGE);
            fault.end(redis);
            pause(AFTER);
        }
        return loads.stream().mapToLong(load -> load.join().admitted()).sum();
    }

    private CompletableFuture<LoadResult> startLoad(Instance instance) {
        LoadGenerator generator = new LoadGenerator(instance, callers, CONNECTIONS);
        return CompletableFuture.supplyAsync(
                () -> generator.paced(REQUESTS_PER_SECOND, BEFORE.plus(OUTAGE).plus(AFTER)),
                load -> new Thread(load).start());
    }

    private Duration watchRecovery(List<CompletableFuture<LoadResult>> loads) {
        long usableAt = System.nanoTime();
        long lastFallbackAt = usableAt;
        long seen = total(Question.FALLBACKS);
        while (!loads.stream().allMatch(CompletableFuture::isDone)) {
            pause(POLL);
            long fallbacks = total(Question.FALLBACKS);
            if (fallbacks > seen) {
                seen = fallbacks;
                lastFallbackAt = System.nanoTime();
            }
        }
        return Duration.ofNanos(lastFallbackAt - usableAt);
    }

    private long total(Question question) {
        return instances.stream().mapToLong(instance -> instance.ask(question)).sum();
    }

    private static void pause(Duration duration) {
        try {
            Thread.sleep(duration.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
