package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.contenders.Setup;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.springframework.core.NestedExceptionUtils;

/** Limiters without Redis are quick enough to need JMH. Each gets a fresh JVM, whose iterations are the rounds. */
public final class InMemory implements Measurement {

    private static final long WARM_UP_SECONDS = 4;

    @Override
    public List<Row> measure(Work work, List<Contender> contenders, Timing timing) {
        List<Row> rows = contenders.stream().map(Row::new).toList();
        for (Row row : rows) {
            row.attempt(() -> {
                CorrectnessCheck.run(row.contender(), Setup.withoutRedis(Setup.TIGHT), work.threads());
                for (IterationResult round : fork(row.contender(), work, timing)
                        .getAggregatedResult()
                        .getIterationResults()) {
                    row.add(Figure.RATE, round.getPrimaryResult().getScore());
                    row.add(
                            Figure.ALLOCATION,
                            Objects.requireNonNull(round.getSecondaryResults().get("gc.alloc.rate.norm"))
                                    .getScore());
                }
            });
        }
        return rows;
    }

    private static RunResult fork(Contender contender, Work work, Timing timing) {
        Options options = new OptionsBuilder()
                .include(InMemoryBenchmark.class.getName())
                .param("contender", contender.name())
                .param("keys", Integer.toString(work.keys()))
                .threads(work.threads())
                .forks(1)
                // At least one, or the start-up would count as allocation.
                .warmupIterations(
                        (int) Math.min(WARM_UP_SECONDS, 1 + timing.warmUp().toSeconds()))
                .warmupTime(TimeValue.seconds(1))
                .measurementIterations(timing.rounds())
                .measurementTime(TimeValue.milliseconds(timing.round().toMillis()))
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build();
        try {
            return new Runner(options).runSingle();
        } catch (RunnerException e) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(e);
            throw new FailedCheck(cause + " " + Arrays.toString(cause.getSuppressed()));
        }
    }
}
