package dev.ratelimit.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.benchmarks.contenders.Caller;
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

    /** Whose requests count against {@link #QUOTA} as well. */
    static final Caller QUOTA_CALLER = new Caller("quota", "10.255.0.1");

    /** At the soak's rate it runs out in the middle of the second outage. */
    static final int QUOTA = 3_000;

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
        System.setProperty("ratelimit.policies.quota.paths", "/api/**");
        System.setProperty("ratelimit.policies.quota.when", "apiKey == '" + QUOTA_CALLER.user() + "'");
        System.setProperty("ratelimit.policies.quota.key", "global");
        System.setProperty("ratelimit.policies.quota.limit", QUOTA + "/366d");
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
