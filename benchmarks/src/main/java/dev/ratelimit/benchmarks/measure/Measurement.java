package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Contender;
import java.util.List;

/** A way to compare contenders. */
public interface Measurement {

    /** One row for each contender, in their order. */
    List<Row> measure(Work work, List<Contender> contenders, Timing timing);
}
