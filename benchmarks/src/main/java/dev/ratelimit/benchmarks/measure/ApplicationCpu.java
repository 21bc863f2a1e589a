package dev.ratelimit.benchmarks.measure;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Map;
import java.util.stream.Collectors;

/** The processor time of this JVM's threads, without the load's and the link's. The collector and compiler are not in it. */
record ApplicationCpu(Map<Long, Long> nanosByThread) {

    static ApplicationCpu now() {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        return new ApplicationCpu(Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !thread.equals(Thread.currentThread()))
                .filter(thread -> !thread.getName().matches("caller-.*|link"))
                .collect(Collectors.toMap(Thread::getId, thread -> threads.getThreadCpuTime(thread.getId()))));
    }

    double microsSince(ApplicationCpu before) {
        return nanosByThread.entrySet().stream()
                        .mapToLong(each ->
                                Math.max(0, each.getValue() - before.nanosByThread.getOrDefault(each.getKey(), 0L)))
                        .sum()
                / 1e3;
    }
}
