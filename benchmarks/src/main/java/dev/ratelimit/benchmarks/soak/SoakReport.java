package dev.ratelimit.benchmarks.soak;

import static dev.ratelimit.benchmarks.measure.MarkdownTable.cell;

import dev.ratelimit.benchmarks.measure.MarkdownTable;
import dev.ratelimit.benchmarks.measure.Tally;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** The episodes of a soak, and what must hold of them. The first has no fault; then come the cycles. */
record SoakReport(List<Episode> episodes) {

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
        for (Episode episode : episodes) {
            figures.add(List.of(
                    episode.fault().name().toLowerCase(Locale.ROOT),
                    Long.toString(episode.requests()),
                    Long.toString(episode.failed()),
                    Long.toString(episode.fallbacks()),
                    cell("%.0f", episode.worstAddedMillis()),
                    Long.toString(episode.recovery().toMillis()),
                    cell("%.1f", episode.heapBytes() / 1e6),
                    Long.toString(episode.threads()),
                    episode.tallies().stream()
                            .map(Tally::failure)
                            .max(String::compareTo)
                            .orElseThrow()));
        }
        MarkdownTable verdicts = new MarkdownTable(List.of("Check", "Verdict"));
        checks().forEach(check -> verdicts.add(List.of(check.claim(), check.holds() ? "met" : "**missed**")));
        return "### soak\n\nTwo instances together.\n\n" + figures + "\n" + verdicts;
    }

    private List<Check> checks() {
        List<Check> checks = new ArrayList<>(List.of(
                always("No request failed", episode -> episode.failed() == 0),
                always(
                        "Decisions were made without Redis in each outage, and only then",
                        episode -> (episode.fallbacks() > 0) == (episode.fault() != Fault.NONE)),
                always(
                        "Added latency within the 250 ms deadline and 100 ms more",
                        episode -> episode.worstAddedMillis() <= 350),
                always(
                        "Back on Redis within 5 s",
                        episode -> episode.backOnRedis() && episode.recovery().toMillis() <= 5000)));
        Episode settled = episodes.get(END_OF_FIRST_CYCLE);
        Episode last = episodes.get(episodes.size() - 1);
        if (episodes.size() - 1 > END_OF_FIRST_CYCLE) {
            checks.add(
                    new Check("Heap within 10% of the first cycle's", last.heapBytes() <= settled.heapBytes() * 1.1));
            checks.add(new Check("Threads within 2 of the first cycle's", last.threads() <= settled.threads() + 2));
        }
        return checks;
    }

    private Check always(String claim, Predicate<Episode> condition) {
        return new Check(claim, episodes.stream().allMatch(condition));
    }
}
