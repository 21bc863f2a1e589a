package dev.ratelimit.benchmarks.measure;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A table that reads as well in a terminal as in the docs. */
public final class MarkdownTable {

    private final List<List<String>> lines = new ArrayList<>();

    public MarkdownTable(List<String> titles) {
        add(titles);
        add(Collections.nCopies(titles.size(), "---"));
    }

    /** Empty for NaN. */
    public static String cell(String format, double value) {
        return Double.isNaN(value) ? "" : String.format(Locale.ROOT, format, value);
    }

    public void add(List<String> cells) {
        lines.add(cells.stream().map(cell -> cell.replaceAll("[|\\s]+", " ")).toList());
    }

    /** Leaves out the columns that have nothing under their title. */
    @Override
    public String toString() {
        List<Integer> columns = IntStream.range(0, lines.get(0).size())
                .filter(column -> lines.stream()
                        .skip(2)
                        .anyMatch(line -> !line.get(column).isEmpty()))
                .boxed()
                .toList();
        return lines.stream()
                .map(line -> columns.stream()
                        .map(column -> padded(line.get(column), column))
                        .collect(Collectors.joining(" | ", "| ", " |\n")))
                .collect(Collectors.joining());
    }

    private String padded(String cell, int column) {
        int width =
                lines.stream().mapToInt(line -> line.get(column).length()).max().orElseThrow();
        return cell + " ".repeat(width - cell.length());
    }
}
