package dev.ratelimit.integration.kafka;

import dev.ratelimit.Decision;
import java.time.Duration;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Stops one consumer from beginning a batch again for ever. That happens where the limited calls are made on other threads,
 * which cannot be held, and the batch needs more than the limit allows at once.
 */
final class BatchRestarts {

    private static final Log log = LogFactory.getLog(BatchRestarts.class);
    private static final int MOST = 3;

    private String batch = "";
    private int count;

    void note(Iterable<?> records, Decision refusal, PollingWait wait) {
        ConsumerRecord<?, ?> first = (ConsumerRecord<?, ?>) records.iterator().next();
        String place = first.topic() + "-" + first.partition() + "@" + first.offset();
        count = place.equals(batch) ? count + 1 : 0;
        batch = place;
        if (count == MOST) {
            batch = "";
            wait.container().pause();
            log.error(
                    "The batch at " + place + " keeps being refused by rate limit policy '" + refusal.policy()
                            + "' on another thread, so its container is paused. Nothing is lost. Put @RateLimited on the listener, with the batch's size as its cost.");
        } else if (count > 0) {
            // So that a spent quota does not use up the tries.
            long until = System.nanoTime()
                    + refusal.retryAfter().orElse(Duration.ZERO).toNanos();
            boolean waiting = true;
            while (waiting && System.nanoTime() - until < 0) {
                waiting = wait.waitsOut(refusal);
            }
        }
    }
}
