package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.contenders.Limiter;
import dev.ratelimit.benchmarks.contenders.Setup;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** What a contender costs with no requests. Each runs alone, since in a {@link Comparison} this falls on all alike. */
public final class Idle implements Measurement {

    private static final Duration SETTLING = Duration.ofSeconds(1);

    @Override
    public List<Row> measure(Work work, List<Contender> contenders, Timing timing) {
        List<Row> rows = contenders.stream().map(Row::new).toList();
        try (RedisUnderTest redis = RedisUnderTest.start(work)) {
            rows.forEach(row ->
                    row.attempt(() -> measure(row, redis, timing.round().multipliedBy(timing.rounds()))));
        }
        return rows;
    }

    private static void measure(Row row, RedisUnderTest redis, Duration duration) {
        try (Limiter limiter = row.contender().start(redis.setup("app", Setup.AMPLE))) {
            FailedCheck.unless(limiter.admit(Caller.first(1).get(0)), "refused its first request");
            LockSupport.parkNanos(SETTLING.toNanos());
            double commands = redis.commands();
            ApplicationCpu cpu = ApplicationCpu.now();
            long began = System.nanoTime();
            LockSupport.parkNanos(duration.toNanos());
            double seconds = (System.nanoTime() - began) / 1e9;
            row.add(Figure.IDLE_CPU, ApplicationCpu.now().microsSince(cpu) / seconds);
            // One of them is the first count's own.
            row.add(Figure.IDLE_COMMANDS, (redis.commands() - commands - 1) / seconds);
        }
    }
}
