package dev.ratelimit.benchmarks;

import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.measure.Figure;
import dev.ratelimit.benchmarks.measure.Row;
import java.util.Locale;
import java.util.function.ToDoubleBiFunction;
import org.springframework.util.PatternMatchUtils;

/**
 * A bound that our rows in a scenario should keep.
 *
 * @param contenders a pattern for their names
 */
record Goal(
        String subject,
        ToDoubleBiFunction<Result, Row> measure,
        Side side,
        double bound,
        String format,
        String contenders) {

    Goal(String subject, ToDoubleBiFunction<Result, Row> measure, Side side, double bound, String format) {
        this(subject, measure, side, bound, format, "*");
    }

    private static final String RATIO = "%.2fx";

    enum Side {
        AT_LEAST,
        AT_MOST
    }

    static Goal timesBestPeer(double bound) {
        return new Goal("rate against the best peer", Result::timesBestPeer, Side.AT_LEAST, bound, RATIO);
    }

    static Goal timesNoLimiter(double bound) {
        return new Goal("rate against no limiter", Result::timesNoLimiter, Side.AT_LEAST, bound, RATIO);
    }

    static Goal addedTimeOfBestPeer(double bound) {
        return new Goal("added time against the best peer", Result::addedTimeOfBestPeer, Side.AT_MOST, bound, RATIO);
    }

    static Goal ofBestPeer(String subject, Figure figure, double bound) {
        return new Goal(
                subject + " against the best peer",
                (result, row) -> result.ofBestPeer(row, figure),
                Side.AT_MOST,
                bound,
                RATIO);
    }

    static Goal addedOfBestPeer(String subject, Figure figure, double bound) {
        return new Goal(
                "added " + subject + " against the best peer",
                (result, row) -> result.addedOfBestPeer(row, figure),
                Side.AT_MOST,
                bound,
                RATIO);
    }

    static Goal idleCommands(double bound) {
        return new Goal(
                "commands a second", (result, row) -> row.median(Figure.IDLE_COMMANDS), Side.AT_MOST, bound, "%.1f");
    }

    static Goal addedP99Micros(double bound) {
        return new Goal("added p99", Result::addedP99Micros, Side.AT_MOST, bound, "%,.0f µs");
    }

    static Goal bytesAllocated(double bound) {
        return new Goal(
                "allocation per decision",
                (result, row) -> row.median(Figure.ALLOCATION),
                Side.AT_MOST,
                bound,
                "%.0f B");
    }

    static Goal bytesPerKey(double bound) {
        return new Goal(
                "Redis memory per key", (result, row) -> row.median(Figure.REDIS_BYTES), Side.AT_MOST, bound, "%.0f B");
    }

    /** Redis counts calls, not decisions, so this assumes the worst: that every call carried one from each thread. */
    static Goal percentReachingRedis(double bound, int threads) {
        return new Goal(
                "refusals that reach Redis (upper bound)",
                (result, row) -> 100 * threads * row.median(Figure.SCRIPT_CALLS),
                Side.AT_MOST,
                bound,
                "%.3f%%");
    }

    Goal onlyFor(Contender contender) {
        return new Goal(subject, measure, side, bound, format, contender.name());
    }

    boolean appliesTo(Row row) {
        return PatternMatchUtils.simpleMatch(contenders, row.contender().name());
    }

    String description() {
        return subject + (side == Side.AT_LEAST ? " ≥ " : " ≤ ") + String.format(Locale.ROOT, format, bound);
    }

    String verdict(double value) {
        if (Double.isNaN(value)) {
            return "not measured";
        }
        return (side == Side.AT_LEAST ? value >= bound : value <= bound) ? "met" : "**missed**";
    }
}
