package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.contenders.Limiter;
import dev.ratelimit.benchmarks.contenders.Setup;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** One running contender in a {@link Comparison}: puts it under load, checks the outcome and records the figures. */
final class RunningContender implements AutoCloseable {

    /** What a contender writes after it has answered belongs to its own round. */
    private static final Duration WRITING_BEHIND = Duration.ofMillis(75);

    private final Row row;
    private final RedisUnderTest redis;
    private final LoadGenerator generator;
    private final long startedAt = System.nanoTime();
    private long admittedInFlood;

    RunningContender(Row row, RedisUnderTest redis, String namespace, List<Caller> callers) {
        Work work = redis.work();
        Limiter limiter = row.contender().start(redis.setup(namespace, work.flood() ? Setup.TIGHT : Setup.AMPLE));
        this.row = row;
        this.redis = redis;
        this.generator = new LoadGenerator(limiter, callers, work.threads());
    }

    Row row() {
        return row;
    }

    /** Creates every key, or spends it for a flood, so that no round pays for that. */
    void prepare() {
        if (redis.work().flood()) {
            CorrectnessCheck.spend(row.contender(), generator);
        } else {
            // Compare-and-swap on a global key crawls under many threads.
            int threads = redis.work().threeLimits() ? 4 : 64;
            check(new LoadGenerator(generator.limiter(), generator.callers(), threads).each(1));
        }
    }

    LoadResult run(Load load, Duration duration) {
        return check(load.apply(generator, duration));
    }

    void record(Load load, Duration duration) {
        long fallbacks = generator.limiter().fallbacks();
        long scriptCalls = redis.scriptCalls();
        double cpuMicros = redis.cpuMicros();
        double replicated = redis.replicatedBytes();
        ApplicationCpu cpu = ApplicationCpu.now();
        LoadResult result = run(load, duration);
        if (!result.latencies().isEmpty()) {
            LockSupport.parkNanos(WRITING_BEHIND.toNanos());
            row.add(Figure.APPLICATION_CPU, ApplicationCpu.now().microsSince(cpu) / result.requests());
            row.add(Figure.REPLICATED, (redis.replicatedBytes() - replicated) / result.requests());
            row.add(Figure.P50, result.latencyMicros(0.5));
            row.add(Figure.P99, result.latencyMicros(0.99));
        }
        if (!redis.primaries().isEmpty()) {
            row.add(Figure.REDIS_CPU, (redis.cpuMicros() - cpuMicros) / result.requests());
            row.add(Figure.SCRIPT_CALLS, (double) (redis.scriptCalls() - scriptCalls) / result.requests());
        }
        row.add(Figure.RATE, result.rate());
        CorrectnessCheck.requireNoFallbacks(generator.limiter().fallbacks() - fallbacks);
    }

    @Override
    public void close() {
        generator.limiter().close();
    }

    private LoadResult check(LoadResult result) {
        result.requireNoFailures();
        if (redis.work().flood() && row.contender().role() != Contender.Role.BASELINE) {
            admittedInFlood += result.admitted();
            long refilled = Setup.TIGHT * (System.nanoTime() - startedAt) / Setup.PERIOD.toNanos();
            FailedCheck.unless(admittedInFlood <= refilled, "admitted " + admittedInFlood + " on a spent key");
        } else {
            FailedCheck.unless(result.refused() == 0, "refused " + result.refused() + " within the allowance");
        }
        return result;
    }
}
