package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.contenders.Limiter;
import dev.ratelimit.benchmarks.contenders.Ours;
import dev.ratelimit.benchmarks.contenders.Setup;
import java.time.Duration;
import java.util.List;

/**
 * How much an empty Redis grows with each caller: names, values, expiry and tables together.
 *
 * @param busy whether each caller has requests all through the period, instead of one
 */
public record KeyMemory(boolean busy) implements Measurement {

    private static final Duration BUSY_PERIOD = Duration.ofSeconds(10);

    /** Ours with a period that is short enough to keep busy. */
    public static final Contender OURS_BUSY = Ours.withPeriod(BUSY_PERIOD);

    @Override
    public List<Row> measure(Work work, List<Contender> contenders, Timing timing) {
        List<Row> rows = contenders.stream().map(Row::new).toList();
        try (RedisUnderTest redis = RedisUnderTest.start(work)) {
            rows.forEach(row -> row.attempt(() -> row.add(Figure.REDIS_BYTES, bytesPerKey(row.contender(), redis))));
        }
        return rows;
    }

    private double bytesPerKey(Contender contender, RedisUnderTest redis) {
        // The check also loads the scripts, which are then no part of the growth.
        CorrectnessCheck.run(contender, redis);
        redis.flush();
        Work work = redis.work();
        double before = redis.bytes();
        try (Limiter limiter = contender.start(redis.setup("app", busy ? Setup.AMPLE : Setup.TIGHT))) {
            LoadGenerator generator = new LoadGenerator(limiter, Caller.first(work.keys()), work.threads());
            LoadResult result = (busy ? generator.flatOut(BUSY_PERIOD) : generator.each(1)).requireNoFailures();
            FailedCheck.unless(result.refused() == 0, "refused " + result.refused() + " first requests");
            CorrectnessCheck.requireNoFallbacks(limiter.fallbacks());
        }
        FailedCheck.unless(redis.keys() >= work.keys(), "Redis holds only " + redis.keys() + " keys");
        return (redis.bytes() - before) / work.keys();
    }
}
