package dev.ratelimit.benchmarks;

import dev.ratelimit.benchmarks.contenders.Contender;
import dev.ratelimit.benchmarks.measure.Measurement;
import dev.ratelimit.benchmarks.measure.Work;
import java.util.List;

/** One table of the report. */
record Scenario(
        String name,
        String description,
        Measurement measurement,
        Work work,
        List<Contender> contenders,
        List<Goal> goals) {

    Scenario(
            String name,
            String description,
            Measurement measurement,
            Work work,
            List<Contender> contenders,
            Goal... goals) {
        this(name, description, measurement, work, contenders, List.of(goals));
    }
}
