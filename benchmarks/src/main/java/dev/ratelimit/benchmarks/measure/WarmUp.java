package dev.ratelimit.benchmarks.measure;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs contenders in turn until each is steady: its rate has stopped rising and the JIT compiler is nearly idle. */
final class WarmUp {

    private static final Duration SPELL = Duration.ofMillis(500);
    private static final double MOST_GAIN = 1.05;
    private static final double MOST_COMPILING = 0.15;
    private static final CompilationMXBean JIT = ManagementFactory.getCompilationMXBean();

    private final Map<Lane, Double> bestRates = new HashMap<>();
    private final Load load;

    WarmUp(Load load) {
        this.load = load;
    }

    void run(List<Lane> lanes, Duration atMost) {
        long deadline = System.nanoTime() + atMost.toNanos();
        List<Lane> cold = new ArrayList<>(lanes);
        while (!cold.isEmpty() && deadline - System.nanoTime() > 0) {
            for (Lane lane : List.copyOf(cold)) {
                lane.row().attempt(() -> {
                    if (provesSteady(lane)) {
                        cold.remove(lane);
                    }
                });
            }
            cold.removeIf(lane -> !lane.row().isValid());
        }
        cold.forEach(lane -> lane.row().attempt(() -> lane.row().remark("not yet steady")));
    }

    private boolean provesSteady(Lane lane) {
        long compiledBefore = JIT.getTotalCompilationTime();
        Tally tally = lane.run(load, SPELL);
        long compiling = JIT.getTotalCompilationTime() - compiledBefore;
        double best = bestRates.getOrDefault(lane, 0.0);
        bestRates.put(lane, Math.max(best, tally.rate()));
        return tally.rate() <= best * MOST_GAIN && compiling <= tally.elapsed().toMillis() * MOST_COMPILING;
    }
}
