package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Contender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Contenders take turns on one Redis over several rounds, so that a noisy spell falls on all of them. */
public final class Race implements Measurement {

    /** Threads call the limiter as fast as it answers. */
    public static final Race CALLS = new Race(Crowd::flatOut, null);

    /** wrk sends requests as fast as they are answered. */
    public static final Race HTTP = new Race(Wrk::flatOut, null);

    /** Every contender gets half of the requests that the slowest can serve. */
    public static final Race HTTP_AT_HALF_CAPACITY = new Race(Wrk::flatOut, lanes -> capacity(lanes) / 2);

    private final Load flatOut;

    /** The even rate of the timed rounds; without one they too run flat out. */
    private final @Nullable ToDoubleFunction<List<Lane>> pace;

    private Race(Load flatOut, @Nullable ToDoubleFunction<List<Lane>> pace) {
        this.flatOut = flatOut;
        this.pace = pace;
    }

    public static Race httpAt(int perSecond) {
        return new Race(Wrk::flatOut, lanes -> perSecond);
    }

    public static Race callsAt(int perSecond) {
        return new Race(Crowd::flatOut, lanes -> perSecond);
    }

    @Override
    public List<Row> measure(Work work, List<Contender> contenders, Timing timing) {
        List<Row> rows = contenders.stream().map(Row::new).toList();
        List<Caller> callers = Caller.first(work.keys());
        List<Lane> lanes = new ArrayList<>();
        try (Backend redis = Backend.start(work)) {
            rows.forEach(row -> row.attempt(() -> Trial.run(row.contender(), redis)));
            rows.forEach(row -> row.attempt(() -> lanes.add(new Lane(row, redis, "app" + lanes.size(), callers))));
            lanes.forEach(lane -> lane.row().attempt(lane::prepare));
            // What earlier scenarios left behind is not to be collected in this one's time.
            System.gc();
            if (this == CALLS && (work.flood() || work.leased())) {
                // Threads that never block would starve the JIT compiler, which then looks idle.
                new WarmUp(Crowd::alone).run(lanes, timing.warmUp());
            }
            new WarmUp(flatOut).run(lanes, timing.warmUp());
            Load load = flatOut;
            if (pace != null) {
                double perSecond = pace.applyAsDouble(lanes);
                load = (crowd, duration) -> crowd.paced(perSecond, duration);
                // The pacing client has code of its own to compile.
                new WarmUp(load).run(lanes, timing.warmUp());
            }
            runRounds(lanes, load, work, timing);
            lanes.forEach(Lane::close);
        }
        return rows;
    }

    private void runRounds(List<Lane> lanes, Load load, Work work, Timing timing) {
        List<Lane> order = new ArrayList<>(lanes);
        for (int round = 0; round < timing.rounds(); round++) {
            for (Lane lane : order) {
                lane.row().attempt(() -> {
                    // An untimed lead-in renews the leases that lapsed while the others ran.
                    if (work.leased() && lane.row().contender().role() != Contender.Role.BASELINE) {
                        lane.run(load, timing.round());
                    }
                    lane.record(load, timing.round());
                });
            }
            Collections.rotate(order, 1);
        }
    }

    private static double capacity(List<Lane> lanes) {
        List<Double> rates = new ArrayList<>();
        for (Lane lane : lanes) {
            lane.row()
                    .attempt(() -> rates.add(
                            lane.run(Wrk::flatOut, Duration.ofSeconds(2)).rate()));
        }
        return rates.stream().min(Double::compare).orElse(0.0);
    }
}
