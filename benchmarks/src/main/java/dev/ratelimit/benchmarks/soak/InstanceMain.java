package dev.ratelimit.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.benchmarks.contenders.EntryPoint;
import dev.ratelimit.benchmarks.contenders.Ours;
import dev.ratelimit.benchmarks.contenders.Server;
import dev.ratelimit.benchmarks.contenders.Setup;
import java.lang.management.ManagementFactory;
import java.util.Scanner;

/** The process behind an {@link Instance}. It answers questions on standard input, and exits when that ends. */
final class InstanceMain {

    /** Marks an answer among whatever else the JVM prints. */
    static final String ANSWER = "answer ";

    enum Question {
        PORT,
        FALLBACKS,
        LIVE_HEAP_BYTES,
        THREADS
    }

    private InstanceMain() {}

    public static void main(String[] args) {
        // A pool that grows under a stall would look like a leak.
        System.setProperty("server.tomcat.threads.min-spare", "200");
        Setup setup = new Setup(args[0], false, "soak", true, Setup.AMPLE);
        try (Server server = (Server) Ours.through("ours", EntryPoint.FILTER).start(setup);
                Scanner questions = new Scanner(System.in, UTF_8)) {
            questions.forEachRemaining(
                    question -> System.out.println(ANSWER + answer(Question.valueOf(question), server)));
        }
        System.exit(0);
    }

    private static long answer(Question question, Server server) {
        return switch (question) {
            case PORT -> server.port();
            case FALLBACKS -> server.fallbacks();
            case THREADS -> ManagementFactory.getThreadMXBean().getThreadCount();
            case LIVE_HEAP_BYTES -> {
                System.gc();
                yield ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
            }
        };
    }
}
