package dev.ratelimit.benchmarks.overload;

import static dev.ratelimit.benchmarks.measure.MarkdownTable.cell;

import dev.ratelimit.benchmarks.measure.MarkdownTable;
import dev.ratelimit.benchmarks.overload.OpenLoad.Request;
import dev.ratelimit.benchmarks.overload.OpenLoad.Sender;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/**
 * Adaptive concurrency beside no limiter, Gradient2 and the best fixed limit, from the moment that the overload begins.
 */
public final class Overload {

    private static final List<String> FIXED_LIMITS = List.of("2", "4", "16", "64");
    private static final Duration BRIEF = Duration.ofSeconds(3);

    private final Service service;
    private final Duration length;
    private final MarkdownTable table = new MarkdownTable(
            List.of("Work", "Load", "Limiter", "In time, of capacity", "p99, ms", "Of those to protect"));

    private Overload(Service service, Duration length) {
        this.service = service;
        this.length = length;
    }

    /** Prints the report. */
    public static void run(Duration length, Predicate<String> limiters) {
        try (Service service = new Service()) {
            Overload overload = new Overload(service, length);
            // What each can serve follows from how it is made: ten slots, or every core, for 20 ms.
            overload.compare("pool", 500, limiters);
            overload.compare("cpu", 50 * Runtime.getRuntime().availableProcessors(), limiters);
            System.out.print("### overload\n\n" + length.toSeconds() + " s each, with a deadline of "
                    + OpenLoad.DEADLINE.toMillis() + " ms.\n\n" + overload.table);
        }
    }

    private void compare(String work, int capacity, Predicate<String> limiters) {
        measure("ours", work, 2.0 * capacity, capacity, BRIEF.multipliedBy(4), Overload::anybody);
        for (int times : List.of(2, 5)) {
            double rate = times * capacity;
            Stream<String> fixed = limiters.test("fixed") ? FIXED_LIMITS.stream() : Stream.empty();
            Stream<String> best = fixed
                    .map(limit -> Map.entry(
                            limit, inTime(measure(limit, work, rate, capacity, BRIEF, Overload::anybody), any -> true)))
                    .max(Map.Entry.comparingByValue())
                    .map(Map.Entry::getKey)
                    .stream();
            for (String limiter : Stream.concat(
                            Stream.of("none", "gradient2", "ours").filter(limiters), best)
                    .toList()) {
                add(
                        work,
                        times,
                        capacity,
                        FIXED_LIMITS.contains(limiter) ? "fixed at " + limiter : limiter,
                        measure(limiter, work, rate, capacity, length, Overload::anybody),
                        any -> false);
            }
            if (limiters.test("ours")) {
                add(
                        work,
                        times,
                        capacity,
                        "ours, a tenth critical",
                        measure(
                                "ours",
                                work,
                                rate,
                                capacity,
                                length,
                                random -> new Sender(
                                        random.nextInt(100_000), random.nextInt(10) == 0 ? "critical" : "normal")),
                        request -> request.sender.priority().equals("critical"));
                add(
                        work,
                        times,
                        capacity,
                        "ours, one tenant of twenty floods",
                        measure(
                                "ours",
                                work,
                                rate,
                                capacity,
                                length,
                                random -> new Sender(
                                        random.nextDouble() < 0.5 / times ? 1 + random.nextInt(19) : 0, "normal")),
                        request -> request.sender.caller() > 0);
            }
        }
    }

    /** Each starts from a calm service, in which ours has lifted its limit. */
    private List<Request> measure(
            String limiter,
            String work,
            double rate,
            int capacity,
            Duration lasting,
            Function<SplittableRandom, Sender> senders) {
        boolean ours = limiter.equals("ours");
        OpenLoad load = new OpenLoad(service.port, (ours ? "/ours/" : "/peer/") + work);
        service.usePeer(ours ? "none" : limiter);
        for (int calm = 0, second = 0; calm < (ours ? 5 : 1); second++) {
            Assert.state(second < 120, "The service has not recovered from the last run");
            calm = load.run(capacity / 2.0, Duration.ofSeconds(1), Overload::anybody).stream()
                            .allMatch(request -> request.status != 0)
                    ? calm + 1
                    : 0;
        }
        return load.run(rate, lasting, senders);
    }

    private static Sender anybody(SplittableRandom random) {
        return new Sender(random.nextInt(100_000), "normal");
    }

    private static long inTime(List<Request> requests, Predicate<Request> which) {
        return requests.stream()
                .filter(which)
                .filter(request -> request.status == 200)
                .count();
    }

    private void add(
            String work,
            int times,
            int capacity,
            String limiter,
            List<Request> requests,
            Predicate<Request> toProtect) {
        long[] latencies = requests.stream()
                .filter(request -> request.status == 200)
                .mapToLong(request -> request.nanos)
                .sorted()
                .toArray();
        List<String> row = List.of(
                work,
                times + "x",
                limiter,
                cell("%.0f%%", 100.0 * latencies.length / capacity / length.toSeconds()),
                latencies.length == 0 ? "" : cell("%.0f", latencies[(int) (0.99 * latencies.length)] / 1e6),
                cell(
                        "%.1f%%",
                        100.0
                                * inTime(requests, toProtect)
                                / requests.stream().filter(toProtect).count()));
        System.err.println(row);
        table.add(row);
    }
}
