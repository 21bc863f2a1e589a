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

    private static final Duration INTERVAL = Duration.ofMillis(500);
    private static final double MOST_GAIN = 1.05;
    private static final double MOST_COMPILING = 0.15;
    private static final CompilationMXBean JIT = ManagementFactory.getCompilationMXBean();

    private final Map<RunningContender, Double> bestRates = new HashMap<>();
    private final Load load;

    WarmUp(Load load) {
        this.load = load;
    }

    void run(List<RunningContender> started, Duration atMost) {
        long deadline = System.nanoTime() + atMost.toNanos();
        List<RunningContender> cold = new ArrayList<>(started);
        while (!cold.isEmpty() && deadline - System.nanoTime() > 0) {
            for (RunningContender running : List.copyOf(cold)) {
                running.row().attempt(() -> {
                    if (provesSteady(running)) {
                        cold.remove(running);
                    }
                });
            }
            cold.removeIf(running -> !running.row().isValid());
        }
        cold.forEach(running -> running.row().attempt(() -> running.row().remark("not yet steady")));
    }

    private boolean provesSteady(RunningContender running) {
        long compiledBefore = JIT.getTotalCompilationTime();
        LoadResult result = running.run(load, INTERVAL);
        long compiling = JIT.getTotalCompilationTime() - compiledBefore;
        double best = bestRates.getOrDefault(running, 0.0);
        bestRates.put(running, Math.max(best, result.rate()));
        return result.rate() <= best * MOST_GAIN
                && compiling <= result.elapsed().toMillis() * MOST_COMPILING;
    }
}
