package dev.ratelimit.benchmarks;

import dev.ratelimit.benchmarks.contenders.Contender.Role;
import dev.ratelimit.benchmarks.measure.Figure;
import dev.ratelimit.benchmarks.measure.Row;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** A scenario's rows, and the comparisons among their medians. Each is NaN where a side is missing. */
record Result(Scenario scenario, List<Row> rows) {

    Stream<Row> withRole(Role role) {
        return rows.stream().filter(row -> row.contender().role() == role);
    }

    double timesBestPeer(Row row) {
        return row.median(Figure.RATE) / bestPeerRate();
    }

    double timesNoLimiter(Row row) {
        return row.median(Figure.RATE) / baseline(Figure.RATE);
    }

    /** The machine's time that one request takes beyond what it takes with no limiter. */
    double addedMicros(Row row) {
        return addedMicros(row.median(Figure.RATE));
    }

    double addedTimeOfBestPeer(Row row) {
        double peer = addedMicros(bestPeerRate());
        // A peer that seems to add nothing is noise, and dividing by it would meet any goal.
        return peer > 0 ? addedMicros(row) / peer : Double.NaN;
    }

    double addedP99Micros(Row row) {
        return row.median(Figure.P99) - baseline(Figure.P99);
    }

    double ofBestPeer(Row row, Figure figure) {
        return row.median(figure) / medians(Role.PEER, figure).min().orElse(Double.NaN);
    }

    /** The same, for what each adds to the figure with no limiter. */
    double addedOfBestPeer(Row row, Figure figure) {
        double peer = medians(Role.PEER, figure).min().orElse(Double.NaN) - baseline(figure);
        return peer > 0 ? (row.median(figure) - baseline(figure)) / peer : Double.NaN;
    }

    private double addedMicros(double rate) {
        return 1e6 / rate - 1e6 / baseline(Figure.RATE);
    }

    private double bestPeerRate() {
        return medians(Role.PEER, Figure.RATE).max().orElse(Double.NaN);
    }

    private double baseline(Figure figure) {
        return medians(Role.BASELINE, figure).findAny().orElse(Double.NaN);
    }

    /** A void row makes the best NaN: it might have been the best. */
    private DoubleStream medians(Role role, Figure figure) {
        return withRole(role).mapToDouble(row -> row.median(figure));
    }
}
