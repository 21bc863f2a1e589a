package dev.ratelimit.benchmarks;

import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.measure.Row;
import dev.ratelimit.benchmarks.overload.Overload;
import dev.ratelimit.benchmarks.soak.Soak;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.LoggerFactory;

/** Prints the report on standard output. Exits with 1 if a check failed; a missed goal is only reported. */
public final class Benchmarks {

    private Benchmarks() {}

    public static void main(String[] args) {
        // The threads of a contender that is still running must not keep a failed run alive.
        Thread.currentThread().setUncaughtExceptionHandler((thread, e) -> {
            LoggerFactory.getLogger(Benchmarks.class).error("The run failed", e);
            System.exit(1);
        });
        System.exit(run(args));
    }

    private static int run(String[] args) {
        Options options;
        try {
            options = Options.parse(args);
        } catch (IllegalArgumentException mistake) {
            System.err.println(mistake.getMessage() + ". See benchmarks/run --help.");
            return 2;
        }
        if (options.help()) {
            System.out.print(Options.usage());
            return 0;
        }
        if (options.overload()) {
            Overload.run(options.timing().round(), options::wants);
            return 0;
        }
        boolean passed = options.soak() ? Soak.run(options.cycles()) : compare(options);
        return passed ? 0 : 1;
    }

    private static boolean compare(Options options) {
        System.out.println(Report.conditions(options.timing()));
        List<Result> results = new ArrayList<>();
        for (Scenario scenario : options.scenarios()) {
            List<Contender> contenders = options.contendersOf(scenario);
            if (!contenders.isEmpty()) {
                long start = System.nanoTime();
                StolenTime before = StolenTime.now();
                Result result = new Result(
                        scenario, scenario.measurement().measure(scenario.work(), contenders, options.timing()));
                double stolen = StolenTime.now().shareSince(before);
                if (stolen > 0.1) {
                    result.rows()
                            .forEach(row ->
                                    row.voidFor("the host took " + Math.round(100 * stolen) + "% of the processor"));
                }
                System.err.printf("%s took %.0f s%n", scenario.name(), (System.nanoTime() - start) / 1e9);
                System.out.println(Report.scenario(result));
                results.add(result);
            }
        }
        System.out.print(Report.goals(results));
        return results.stream().flatMap(result -> result.rows().stream()).allMatch(Row::isValid);
    }
}
