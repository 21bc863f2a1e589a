package dev.ratelimit.integration.kafka;

import dev.ratelimit.Decision;
import dev.ratelimit.aop.ListenerWait;
import dev.ratelimit.store.Scheduler;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Holds a consumer's thread in the middle of its records, and polls meanwhile so that it keeps its partitions. */
record PollingWait(Consumer<?, ?> consumer, MessageListenerContainer container, Scheduler scheduler) {

    /** Waits one step. False if waiting is of no use, or the container is stopping. */
    boolean waitsOut(Decision refusal) {
        if (!mayPass(refusal) || !mayGoOn()) {
            return false;
        }
        sleepOneStep(refusal);
        poll();
        return true;
    }

    /** False for a cost that can never fit. A limit of 0 ends with a grant of credits, or when a block is lifted. */
    static boolean mayPass(Decision refusal) {
        return refusal.retryAfter().isPresent() || refusal.limit() == 0;
    }

    void sleepOneStep(Decision refusal) {
        Duration wait = refusal.retryAfter().orElse(ListenerWait.STEP);
        scheduler.sleep(TimeUnit.MICROSECONDS.convert(Collections.min(List.of(wait, ListenerWait.STEP))));
    }

    boolean mayGoOn() {
        return container.isRunning() && !Thread.currentThread().isInterrupted();
    }

    /** Takes no records: those of a partition that is assigned just now are left for the container's own poll. */
    void poll() {
        Set<TopicPartition> flowing = new HashSet<>(consumer.assignment());
        flowing.removeAll(consumer.paused());
        consumer.pause(flowing);
        try {
            ConsumerRecords<?, ?> records = consumer.poll(Duration.ZERO);
            records.partitions()
                    .forEach(partition -> consumer.seek(
                            partition, records.records(partition).get(0).offset()));
        } finally {
            flowing.retainAll(consumer.assignment());
            consumer.resume(flowing);
        }
    }
}
