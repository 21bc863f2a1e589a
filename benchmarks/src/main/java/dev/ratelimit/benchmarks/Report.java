package dev.ratelimit.benchmarks;

import static dev.ratelimit.benchmarks.measure.MarkdownTable.cell;

import dev.ratelimit.benchmarks.contenders.Contender.Role;
import dev.ratelimit.benchmarks.measure.Figure;
import dev.ratelimit.benchmarks.measure.MarkdownTable;
import dev.ratelimit.benchmarks.measure.Row;
import dev.ratelimit.benchmarks.measure.Timing;
import dev.ratelimit.testservers.RedisServer;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.Stream;

/** Results as Markdown. */
final class Report {

    private Report() {}

    static String conditions(Timing timing) {
        try (RedisServer redis = RedisServer.start()) {
            return "%d cores, %s %s, load average %.1f at the start. Java %s with `%s`. Redis %s.\nMedians of %d rounds of %d ms.\n"
                    .formatted(
                            Runtime.getRuntime().availableProcessors(),
                            System.getProperty("os.name"),
                            System.getProperty("os.arch"),
                            ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage(),
                            System.getProperty("java.version"),
                            String.join(
                                    " ", ManagementFactory.getRuntimeMXBean().getInputArguments()),
                            redis.info("redis_version").orElseThrow(),
                            timing.rounds(),
                            timing.round().toMillis());
        }
    }

    static String scenario(Result result) {
        List<String> titles = new ArrayList<>(List.of("Contender"));
        Stream.of(Figure.values()).map(Figure::title).forEach(titles::add);
        titles.addAll(List.of("Against best peer", "Against no limiter", "Added, µs", "Added p99, µs", "Note"));
        MarkdownTable table = new MarkdownTable(titles);
        result.rows().forEach(row -> table.add(cells(result, row)));
        return "### " + result.scenario().name() + "\n\n" + result.scenario().description() + ".\n\n" + table;
    }

    /** Empty if no goal applies. */
    static String goals(List<Result> results) {
        List<List<String>> lines = results.stream()
                .flatMap(result -> result.withRole(Role.OURS)
                        .flatMap(row -> result.scenario().goals().stream()
                                .filter(goal -> goal.appliesTo(row))
                                .map(goal -> cells(result, row, goal))))
                .toList();
        MarkdownTable table = new MarkdownTable(List.of("Scenario", "Contender", "Goal", "Measured", "Verdict"));
        lines.forEach(table::add);
        return lines.isEmpty() ? "" : "### Goals\n\n" + table;
    }

    private static List<String> cells(Result result, Row row, Goal goal) {
        double value = goal.measure().applyAsDouble(result, row);
        return List.of(
                result.scenario().name(),
                row.contender().name(),
                goal.description(),
                cell(goal.format(), value),
                goal.verdict(value));
    }

    private static List<String> cells(Result result, Row row) {
        List<String> cells = new ArrayList<>();
        cells.add(row.contender().name() + (row.contender().role() == Role.REFERENCE ? " (not exact)" : ""));
        Stream.of(Figure.values()).map(figure -> medianAndSpread(row, figure)).forEach(cells::add);
        // Under a paced load the rate is given, so there is nothing in it to compare.
        boolean paced = row.figures().contains(Figure.P99);
        cells.add(paced ? "" : cell("%.2fx", result.timesBestPeer(row)));
        cells.add(paced ? "" : cell("%.2fx", result.timesNoLimiter(row)));
        cells.add(paced ? "" : cell("%.1f", result.addedMicros(row)));
        cells.add(cell("%,.0f", result.addedP99Micros(row)));
        cells.add(row.note());
        return cells;
    }

    private static String medianAndSpread(Row row, Figure figure) {
        String median = figure.format(row.median(figure));
        DoubleSummaryStatistics spread = row.spread(figure);
        boolean headline = row.figures().stream().limit(1).anyMatch(figure::equals);
        return headline && spread.getCount() > 1
                ? median + " (" + figure.format(spread.getMin()) + " to " + figure.format(spread.getMax()) + ")"
                : median;
    }
}
