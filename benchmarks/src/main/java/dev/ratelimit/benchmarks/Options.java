package dev.ratelimit.benchmarks;

import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.measure.Timing;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.DefaultApplicationArguments;
import org.springframework.util.Assert;
import org.springframework.util.PatternMatchUtils;

/** The command line. A mistake in it is an {@link IllegalArgumentException}. */
record Options(
        List<Scenario> scenarios,
        List<String> contenders,
        Timing timing,
        boolean soak,
        boolean overload,
        int cycles,
        boolean help) {

    private static final Set<String> NAMES =
            Set.of("contenders", "rounds", "seconds", "warm-up", "short", "cycles", "help");
    private static final List<String> SHORT_SCENARIOS =
            List.of("many-keys", "three-limits", "hot-key", "one-thread", "flood");
    private static final String SHORT_CONTENDERS = "ours*,lua*,bucket4j-batching,bucket4j-delayed,bucket4j-local,none";

    static Options parse(String... args) {
        ApplicationArguments given = new DefaultApplicationArguments(args);
        given.getOptionNames().forEach(name -> Assert.isTrue(NAMES.contains(name), "Unknown option --" + name));
        boolean brief = given.containsOption("short");
        List<String> names = given.getNonOptionArgs();
        boolean soak = names.equals(List.of("soak"));
        boolean overload = names.equals(List.of("overload"));
        List<Scenario> scenarios = soak || overload
                ? List.of()
                : select(names.isEmpty() ? (brief ? SHORT_SCENARIOS : List.of("*")) : names);
        List<String> contenders = List.of(
                value(given, "contenders", brief ? SHORT_CONTENDERS : "*").split(","));
        if (given.containsOption("contenders") && !overload) {
            contenders.forEach(pattern -> requireContender(pattern, scenarios));
        }
        Timing timing = new Timing(
                (int) number(given, "rounds", brief ? 3 : 5, 1, 100),
                seconds(number(given, "seconds", overload ? 30 : brief ? 0.5 : 1, 0.1, 60)),
                seconds(number(given, "warm-up", brief ? 10 : 90, 0, 600)));
        int cycles = (int) number(given, "cycles", brief ? 1 : 3, 1, 100);
        return new Options(scenarios, contenders, timing, soak, overload, cycles, given.containsOption("help"));
    }

    static String usage() {
        return """
                Usage: benchmarks/run [goals | width | SCENARIO]... [OPTION]...
                       benchmarks/run soak [--cycles=3]
                       benchmarks/run overload [--seconds=30] [--contenders=none,gradient2,fixed,ours]
                       benchmarks/run integrations

                  --contenders=A,B  only these; a * in the name of a contender or scenario matches any text
                  --rounds=5        turns for each contender
                  --seconds=1       the length of a turn; wrk rounds it up to whole seconds
                  --warm-up=90      the most seconds that one scenario warms up for
                  --short           fewer scenarios, peers and rounds, unless they are given

                goals:
                %s
                width:
                %s""".formatted(list(Scenarios.GOALS), list(Scenarios.WIDTH));
    }

    List<Contender> contendersOf(Scenario scenario) {
        return scenario.contenders().stream()
                .filter(contender -> wants(contender.name()))
                .toList();
    }

    boolean wants(String contender) {
        return PatternMatchUtils.simpleMatch(contenders.toArray(String[]::new), contender);
    }

    private static List<Scenario> select(List<String> names) {
        return names.stream().flatMap(name -> named(name).stream()).distinct().toList();
    }

    private static List<Scenario> named(String name) {
        List<Scenario> found = switch (name) {
            case "goals" -> Scenarios.GOALS;
            case "width" -> Scenarios.WIDTH;
            default ->
                Stream.concat(Scenarios.GOALS.stream(), Scenarios.WIDTH.stream())
                        .filter(scenario -> PatternMatchUtils.simpleMatch(name, scenario.name()))
                        .toList();
        };
        Assert.notEmpty(found, "No scenario is named " + name);
        return found;
    }

    private static void requireContender(String pattern, List<Scenario> scenarios) {
        Assert.isTrue(
                scenarios.stream()
                        .flatMap(scenario -> scenario.contenders().stream())
                        .anyMatch(contender -> PatternMatchUtils.simpleMatch(pattern, contender.name())),
                "No contender in these scenarios is named " + pattern);
    }

    private static String value(ApplicationArguments given, String name, String otherwise) {
        List<String> values = given.getOptionValues(name);
        if (values == null) {
            return otherwise;
        }
        Assert.isTrue(values.size() == 1, "Give one value, as --" + name + "=" + otherwise);
        return values.get(0);
    }

    private static double number(ApplicationArguments given, String name, double otherwise, double least, double most) {
        double number = Double.parseDouble(value(given, name, Double.toString(otherwise)));
        Assert.isTrue(least <= number && number <= most, "--" + name + " must be from " + least + " to " + most);
        return number;
    }

    private static Duration seconds(double seconds) {
        return Duration.ofMillis(Math.round(seconds * 1000));
    }

    private static String list(List<Scenario> scenarios) {
        return scenarios.stream()
                .map(scenario -> "  %-22s %s\n  %-22s (%s)\n"
                        .formatted(
                                scenario.name(),
                                scenario.description(),
                                "",
                                scenario.contenders().stream()
                                        .map(Contender::name)
                                        .collect(Collectors.joining(", "))))
                .collect(Collectors.joining());
    }
}
