package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Contender;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.DoubleStream;
import org.springframework.core.NestedExceptionUtils;

/** One contender's figures in one scenario, round by round. After a failed check it has none. */
public final class Row {

    private final Contender contender;
    private final Map<Figure, List<Double>> rounds = new EnumMap<>(Figure.class);
    private boolean valid = true;
    private String note = "";

    Row(Contender contender) {
        this.contender = contender;
    }

    public Contender contender() {
        return contender;
    }

    public boolean isValid() {
        return valid;
    }

    public String note() {
        return note;
    }

    public Set<Figure> figures() {
        return rounds.keySet();
    }

    /** NaN if it was not measured. */
    public double median(Figure figure) {
        double[] sorted = values(figure).sorted().toArray();
        return sorted.length == 0 ? Double.NaN : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    public DoubleSummaryStatistics spread(Figure figure) {
        return values(figure).summaryStatistics();
    }

    void add(Figure figure, double value) {
        rounds.computeIfAbsent(figure, absent -> new ArrayList<>()).add(value);
    }

    void remark(String note) {
        this.note = note;
    }

    /** Runs a step unless an earlier one failed. A failure voids this row only, so that a long run goes on. */
    void attempt(Runnable step) {
        if (!valid) {
            return;
        }
        try {
            step.run();
        } catch (RuntimeException e) {
            Throwable cause = e instanceof FailedCheck ? e : NestedExceptionUtils.getMostSpecificCause(e);
            voidFor(cause instanceof FailedCheck ? String.valueOf(cause.getMessage()) : cause.toString());
        }
    }

    public void voidFor(String reason) {
        valid = false;
        rounds.clear();
        note = "VOID: " + reason;
    }

    private DoubleStream values(Figure figure) {
        return rounds.getOrDefault(figure, List.of()).stream().mapToDouble(Double::doubleValue);
    }
}
