package dev.ratelimit.store.redis;

import dev.ratelimit.store.DataLoss;
import dev.ratelimit.store.Warning;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Finds out what happened while a connection was broken: whether Redis has lost usage, and which of the calls that got
 * no reply had run.
 */
final class Recovery {

    private static final int LOSSES_KEPT = 16;

    private final Queue<Break> breaks = new ConcurrentLinkedQueue<>();
    private final AtomicLong breaksSoFar = new AtomicLong();
    private final Warning lost = new Warning(
            "redis-lost-data",
            "Redis has lost usage in a restart or failover. The running instances put back what they remember.");

    private volatile List<DataLoss> losses = List.of();

    List<DataLoss> losses() {
        return losses;
    }

    Warning lost() {
        return lost;
    }

    long breaks() {
        return breaksSoFar.get();
    }

    void flushed(IntPredicate slots) {
        add(slots, true, 0);
    }

    private synchronized void add(IntPredicate slots, boolean deliberate, long emptiedAt) {
        int number = losses.isEmpty() ? 1 : losses.get(losses.size() - 1).number() + 1;
        losses = Stream.concat(
                        losses.stream().skip(losses.size() / LOSSES_KEPT),
                        Stream.of(new DataLoss(number, slots, deliberate, emptiedAt)))
                .toList();
    }

    /** A connection that had been in use has ended. */
    void broke(
            IntPredicate slots,
            Heartbeat.@Nullable Epoch epoch,
            Journal.@Nullable Entry lastAnswered,
            List<ScriptBatcher.Batch> unanswered) {
        breaks.add(new Break(slots, epoch, lastAnswered, unanswered));
        breaksSoFar.incrementAndGet();
    }

    boolean isDue() {
        return !breaks.isEmpty();
    }

    /** Asks about every break. What is on another node of a cluster is left for another time. */
    void run(Commands redis, RedisParts parts) {
        for (Break each : breaks.toArray(Break[]::new)) {
            try {
                each.resolve(redis, parts);
                breaks.remove(each);
            } catch (JedisDataException error) {
                if (!Redirect.explains(error)) {
                    throw error;
                }
            }
        }
    }

    private final class Break {

        private final IntPredicate slots;
        private final Heartbeat.@Nullable Epoch epoch;
        private final Journal.@Nullable Entry lastAnswered;
        private final Queue<ScriptBatcher.Batch> unanswered;

        private boolean checked;

        Break(
                IntPredicate slots,
                Heartbeat.@Nullable Epoch epoch,
                Journal.@Nullable Entry lastAnswered,
                List<ScriptBatcher.Batch> unanswered) {
            this.slots = slots;
            this.epoch = epoch;
            this.lastAnswered = lastAnswered;
            this.unanswered = new ArrayDeque<>(unanswered);
        }

        synchronized void resolve(Commands redis, RedisParts parts) {
            if (!checked) {
                checkForLoss(redis, parts);
                checked = true;
            }
            for (ScriptBatcher.Batch batch; (batch = unanswered.peek()) != null; unanswered.remove()) {
                byte[] reply = batch.entry == null ? null : parts.script().replyTo(batch.entry, redis);
                if (reply != null) {
                    batch.answer(reply).run();
                } else {
                    batch.notRun(parts.connector().timer().timeout());
                }
            }
        }

        private void checkForLoss(Commands redis, RedisParts parts) {
            long began = epoch == null ? 0 : Heartbeat.ask(redis, parts, epoch.slot())[0];
            boolean emptied = epoch != null && began != epoch.began();
            // Calls run in order, so if the last that was answered has survived, all have.
            boolean rolledBack = !emptied
                    && lastAnswered != null
                    && System.nanoTime() - lastAnswered.openedAt() < Journal.KEPT_FOR.toNanos()
                    && parts.script().replyTo(lastAnswered, redis) == null;
            if (emptied || rolledBack) {
                add(slots, false, emptied ? began : 0);
                lost.raise(1);
            }
        }
    }
}
