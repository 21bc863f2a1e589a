package dev.ratelimit.benchmarks.soak;

import static dev.ratelimit.benchmarks.measure.MarkdownTable.cell;

import dev.ratelimit.benchmarks.measure.LoadResult;
import dev.ratelimit.benchmarks.measure.MarkdownTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** The runs of a soak, and what must hold of them. The first has no fault; then come the cycles. */
record SoakReport(List<FaultRun> runs, long admittedOfQuota) {

    private static final int END_OF_FIRST_CYCLE = 2;

    private record Check(String claim, boolean holds) {}

    boolean passed() {
        return checks().stream().allMatch(Check::holds);
    }

    String markdown() {
        MarkdownTable figures = new MarkdownTable(List.of(
                "Fault",
                "Requests",
                "Failed",
                "Fallbacks (one for each limit)",
                "Worst added, ms",
                "Recovery, ms",
                "Live heap, MB",
                "Threads",
                "Note"));
        for (FaultRun run : runs) {
            figures.add(List.of(
                    run.fault().name().toLowerCase(Locale.ROOT),
                    Long.toString(run.requests()),
                    Long.toString(run.failed()),
                    Long.toString(run.fallbacks()),
                    cell("%.0f", run.worstAddedMillis()),
                    Long.toString(run.recovery().toMillis()),
                    cell("%.1f", run.heapBytes() / 1e6),
                    Long.toString(run.threads()),
                    run.results().stream()
                            .map(LoadResult::failure)
                            .max(String::compareTo)
                            .orElseThrow()));
        }
        MarkdownTable verdicts = new MarkdownTable(List.of("Check", "Verdict"));
        checks().forEach(check -> verdicts.add(List.of(check.claim(), check.holds() ? "met" : "**missed**")));
        return "### soak\n\nTwo instances together.\n\n" + figures + "\n" + verdicts;
    }

    private List<Check> checks() {
        List<Check> checks = new ArrayList<>(List.of(
                always("No request failed", run -> run.failed() == 0),
                always(
                        "Decisions were made without Redis in each outage, and only then",
                        run -> (run.fallbacks() > 0) == (run.fault() != Fault.NONE)),
                always(
                        "Added latency within the 250 ms deadline and 100 ms more",
                        run -> run.worstAddedMillis() <= 350),
                always(
                        "Back on Redis within 5 s",
                        run -> run.backOnRedis() && run.recovery().toMillis() <= 5000)));
        checks.add(new Check(
                "A quota of " + InstanceMain.QUOTA + " through a freeze and a restart ends within 5%: "
                        + admittedOfQuota,
                Math.abs(admittedOfQuota - InstanceMain.QUOTA) <= InstanceMain.QUOTA / 20));
        FaultRun settled = runs.get(END_OF_FIRST_CYCLE);
        FaultRun last = runs.get(runs.size() - 1);
        if (runs.size() - 1 > END_OF_FIRST_CYCLE) {
            checks.add(
                    new Check("Heap within 10% of the first cycle's", last.heapBytes() <= settled.heapBytes() * 1.1));
            checks.add(new Check("Threads within 2 of the first cycle's", last.threads() <= settled.threads() + 2));
        }
        return checks;
    }

    private Check always(String claim, Predicate<FaultRun> condition) {
        return new Check(claim, runs.stream().allMatch(condition));
    }
}
