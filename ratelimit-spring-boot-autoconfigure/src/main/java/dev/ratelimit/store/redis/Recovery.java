package dev.ratelimit.store.redis;

import dev.ratelimit.store.Epoch;
import dev.ratelimit.store.Warning;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Finds out what happened while a connection was broken: whether Redis may have lost usage, and which of the calls that
 * got no reply had run.
 */
final class Recovery {

    private final Queue<Break> breaks = new ConcurrentLinkedQueue<>();
    private final AtomicLong breaksSoFar = new AtomicLong();
    private final AtomicInteger restarts = new AtomicInteger();
    private final Warning lost = new Warning(
            "redis-lost-data",
            "Redis has lost usage in a restart or failover. The running instances put back what they remember.");

    /** By the cluster slot in which a server's heartbeat is kept, which outlasts the connection and the server. */
    private final Map<Integer, Epoch> epochs = new ConcurrentHashMap<>();

    private volatile long flushedAt;

    Warning lost() {
        return lost;
    }

    long breaks() {
        return breaksSoFar.get();
    }

    int restarts() {
        return restarts.get();
    }

    long flushedAt() {
        return flushedAt;
    }

    /** Takes a connection's latest beat, and the one before. */
    synchronized Epoch epochAfter(Heartbeat.Beat beat, Heartbeat.@Nullable Beat before) {
        // A restart would have broken the connection.
        if (before != null && before.slot() == beat.slot() && before.dataBegan() != beat.dataBegan()) {
            flushedAt = beat.dataBegan();
            epochs.remove(beat.slot());
        }
        Epoch earlier = epochs.getOrDefault(beat.slot(), Epoch.UNKNOWN);
        Epoch epoch = Epoch.of(beat.generation(), beat.dataBegan(), earlier);
        epochs.put(beat.slot(), epoch);
        return epoch;
    }

    /** Call it once a server's new epoch can be seen, since that sets off the search for the keys that it has lost. */
    void restarted() {
        restarts.incrementAndGet();
    }

    /** A connection that had been in use has ended. */
    void broke(Heartbeat.@Nullable Beat lastBeat, Journal.@Nullable Entry lastAnswered, List<Call> unanswered) {
        Queue<ScriptBatcher.Batch> batches = unanswered.stream()
                .filter(ScriptBatcher.Batch.class::isInstance)
                .map(ScriptBatcher.Batch.class::cast)
                .collect(Collectors.toCollection(ArrayDeque::new));
        breaks.add(new Break(lastBeat, lastAnswered, batches));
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
        private final Heartbeat.@Nullable Beat lastBeat;
        private final Journal.@Nullable Entry lastAnswered;
        private final Queue<ScriptBatcher.Batch> unanswered;
        private boolean checked;

        Break(
                Heartbeat.@Nullable Beat lastBeat,
                Journal.@Nullable Entry lastAnswered,
                Queue<ScriptBatcher.Batch> unanswered) {
            this.lastBeat = lastBeat;
            this.lastAnswered = lastAnswered;
            this.unanswered = unanswered;
        }

        synchronized void resolve(Commands redis, RedisParts parts) {
            if (!checked && lastBeat != null) {
                checkForLoss(lastBeat, redis, parts);
                checked = true;
            }
            for (ScriptBatcher.Batch batch; (batch = unanswered.peek()) != null; unanswered.remove()) {
                byte[] reply = batch.entry == null || !batch.entry.isRecorded()
                        ? null
                        : parts.script().replyTo(batch.entry, redis);
                if (reply != null) {
                    batch.answer(reply).run();
                } else {
                    batch.notRun(parts.connector().timer().timeout());
                }
            }
        }

        private void checkForLoss(Heartbeat.Beat lastBeat, Commands redis, RedisParts parts) {
            // Calls run in order, so if the last that was answered has survived, all have.
            boolean rolledBack = lastAnswered != null
                    && System.nanoTime() - lastAnswered.openedAt() < Journal.KEPT_FOR.toNanos()
                    && parts.script().replyTo(lastAnswered, redis) == null;
            Heartbeat.Beat beat =
                    Heartbeat.ask(redis, parts, lastBeat.slot(), true, rolledBack ? lastBeat.generation() : 0);
            if (rolledBack || beat.dataBegan() != lastBeat.dataBegan()) {
                lost.raise(1);
            }
        }
    }
}
