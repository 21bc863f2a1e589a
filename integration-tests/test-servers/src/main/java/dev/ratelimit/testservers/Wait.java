package dev.ratelimit.testservers;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;

/** Polls for a server's state, patiently enough for a busy machine. */
final class Wait {

    private Wait() {}

    static void until(String description, Callable<Boolean> condition) {
        Awaitility.await(description)
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(60))
                .until(condition);
    }
}
