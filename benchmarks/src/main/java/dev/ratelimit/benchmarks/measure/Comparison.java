package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Contender;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Contenders take turns on one Redis over several rounds, so that a noisy period falls on all of them. */
public final class Comparison implements Measurement {

    /** Threads call the limiter as fast as it answers. */
    public static final Comparison CALLS = new Comparison(LoadGenerator::flatOut, 0);

    /** wrk sends requests as fast as they are answered. */
    public static final Comparison HTTP = new Comparison(Wrk::flatOut, 0);

    private final Load flatOut;

    /** The even rate of the timed rounds; 0 if they too run flat out. */
    private final int perSecond;

    private Comparison(Load flatOut, int perSecond) {
        this.flatOut = flatOut;
        this.perSecond = perSecond;
    }

    public static Comparison httpAt(int perSecond) {
        return new Comparison(Wrk::flatOut, perSecond);
    }

    public static Comparison callsAt(int perSecond) {
        return new Comparison(LoadGenerator::flatOut, perSecond);
    }

    @Override
    public List<Row> measure(Work work, List<Contender> contenders, Timing timing) {
        List<Row> rows = contenders.stream().map(Row::new).toList();
        List<Caller> callers = Caller.first(work.keys());
        List<RunningContender> started = new ArrayList<>();
        try (RedisUnderTest redis = RedisUnderTest.start(work)) {
            if (perSecond > 0) {
                redis.countReplication();
            }
            rows.forEach(row -> row.attempt(() -> CorrectnessCheck.run(row.contender(), redis)));
            rows.forEach(row ->
                    row.attempt(() -> started.add(new RunningContender(row, redis, "app" + started.size(), callers))));
            started.forEach(running -> running.row().attempt(running::prepare));
            // What earlier scenarios left behind is not to be collected in this one's time.
            System.gc();
            if (this == CALLS && (work.flood() || work.leased())) {
                // Threads that never block would starve the JIT compiler, which then looks idle.
                new WarmUp(LoadGenerator::alone).run(started, timing.warmUp());
            }
            new WarmUp(flatOut).run(started, timing.warmUp());
            Load load = flatOut;
            if (perSecond > 0) {

                load = (generator, duration) -> generator.paced(perSecond, duration);
                // The pacing client has code of its own to compile.
                new WarmUp(load).run(started, timing.warmUp());
            }
            runRounds(started, load, work, timing);
            started.forEach(RunningContender::close);
        }
        return rows;
    }

    private void runRounds(List<RunningContender> started, Load load, Work work, Timing timing) {
        List<RunningContender> order = new ArrayList<>(started);
        for (int round = 0; round < timing.rounds(); round++) {
            for (RunningContender running : order) {
                running.row().attempt(() -> {
                    // An untimed lead-in renews the leases that lapsed while the others ran.
                    if (work.leased() && running.row().contender().role() != Contender.Role.BASELINE) {
                        running.run(load, timing.round());
                    }
                    running.record(load, timing.round());
                });
            }
            Collections.rotate(order, 1);
        }
    }
}
