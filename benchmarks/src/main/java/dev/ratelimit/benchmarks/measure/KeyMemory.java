package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.contenders.Limiter;
import dev.ratelimit.benchmarks.contenders.Setup;
import java.util.List;

/** How much an empty Redis grows when every caller makes one request: names, values, expiry and tables together. */
public final class KeyMemory implements Measurement {

    @Override
    public List<Row> measure(Work work, List<Contender> contenders, Timing timing) {
        List<Row> rows = contenders.stream().map(Row::new).toList();
        try (RedisUnderTest redis = RedisUnderTest.start(work)) {
            rows.forEach(row -> row.attempt(() -> row.add(Figure.REDIS_BYTES, bytesPerKey(row.contender(), redis))));
        }
        return rows;
    }

    private static double bytesPerKey(Contender contender, RedisUnderTest redis) {
        // The check also loads the scripts, which are then no part of the growth.
        CorrectnessCheck.run(contender, redis);
        redis.flush();
        Work work = redis.work();
        double before = redis.bytes();
        try (Limiter limiter = contender.start(redis.setup("app", Setup.TIGHT))) {
            LoadResult result = new LoadGenerator(limiter, Caller.first(work.keys()), work.threads())
                    .each(1)
                    .requireNoFailures();
            FailedCheck.unless(result.refused() == 0, "refused " + result.refused() + " first requests");
            CorrectnessCheck.requireNoFallbacks(limiter.fallbacks());
        }
        FailedCheck.unless(redis.keys() >= work.keys(), "Redis holds only " + redis.keys() + " keys");
        return (redis.bytes() - before) / work.keys();
    }
}
