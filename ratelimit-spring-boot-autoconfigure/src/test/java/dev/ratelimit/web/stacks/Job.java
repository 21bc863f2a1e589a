package dev.ratelimit.web.stacks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.core.ThrowingRunnable;

/** Work that goes on until a test ends it. Its name is also the API key that its requests are counted by. */
final class Job {

    private static final Map<String, Job> JOBS = new ConcurrentHashMap<>();

    final String name = UUID.randomUUID().toString();
    final AtomicInteger started = new AtomicInteger();
    final CompletableFuture<String> result = new CompletableFuture<String>().orTimeout(1, TimeUnit.MINUTES);

    Job() {
        JOBS.put(name, this);
    }

    /** Notes one more start, and gives a result that cannot be interrupted or cancelled for the others. */
    static CompletableFuture<String> start(String name) {
        Job job = JOBS.get(name);
        job.started.incrementAndGet();
        return job.result.copy();
    }

    static boolean hasStarted(String name) {
        return JOBS.get(name).started.get() > 0;
    }

    String[] key() {
        return new String[] {"X-API-Key", name};
    }

    void awaitStarts(int count) {
        eventually(() -> assertThat(started).hasValue(count));
    }

    void finish() {
        result.complete("done");
    }

    static void eventually(ThrowingRunnable assertion) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(20))
                .untilAsserted(assertion);
    }
}
