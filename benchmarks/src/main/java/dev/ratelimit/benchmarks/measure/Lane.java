package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.contenders.Limiter;
import dev.ratelimit.benchmarks.contenders.Setup;
import java.time.Duration;
import java.util.List;

/** One running contender in a {@link Race}: puts it under load, checks the outcome and records the figures. */
final class Lane implements AutoCloseable {

    private final Row row;
    private final Backend redis;
    private final Crowd crowd;
    private final long startedAt = System.nanoTime();
    private long admittedInFlood;

    Lane(Row row, Backend redis, String namespace, List<Caller> callers) {
        Work work = redis.work();
        Limiter limiter = row.contender().start(redis.setup(namespace, work.flood() ? Setup.TIGHT : Setup.AMPLE));
        this.row = row;
        this.redis = redis;
        this.crowd = new Crowd(limiter, callers, work.threads());
    }

    Row row() {
        return row;
    }

    /** Creates every key, or spends it for a flood, so that no round pays for that. */
    void prepare() {
        if (redis.work().flood()) {
            Trial.spend(row.contender(), crowd);
        } else {
            // Compare-and-swap on a global key crawls under many threads.
            int threads = redis.work().threeLimits() ? 4 : 64;
            check(new Crowd(crowd.limiter(), crowd.callers(), threads).each(1));
        }
    }

    Tally run(Load load, Duration duration) {
        return check(load.apply(crowd, duration));
    }

    void record(Load load, Duration duration) {
        long fallbacks = crowd.limiter().fallbacks();
        long scriptCalls = redis.scriptCalls();
        double cpuMicros = redis.cpuMicros();
        Tally tally = run(load, duration);
        row.add(Figure.REDIS_CPU, (redis.cpuMicros() - cpuMicros) / tally.requests());
        row.add(Figure.SCRIPT_CALLS, (double) (redis.scriptCalls() - scriptCalls) / tally.requests());
        row.add(Figure.RATE, tally.rate());
        if (!tally.latencies().isEmpty()) {
            row.add(Figure.P50, tally.latencyMicros(0.5));
            row.add(Figure.P99, tally.latencyMicros(0.99));
        }
        Trial.requireNoFallbacks(crowd.limiter().fallbacks() - fallbacks);
    }

    @Override
    public void close() {
        crowd.limiter().close();
    }

    private Tally check(Tally tally) {
        tally.requireNoFailures();
        if (redis.work().flood() && row.contender().role() != Contender.Role.BASELINE) {
            admittedInFlood += tally.admitted();
            long refilled = Setup.TIGHT * (System.nanoTime() - startedAt) / Setup.PERIOD.toNanos();
            FailedCheck.unless(admittedInFlood <= refilled, "admitted " + admittedInFlood + " on a spent key");
        } else {
            FailedCheck.unless(tally.refused() == 0, "refused " + tally.refused() + " within the allowance");
        }
        return tally;
    }
}
