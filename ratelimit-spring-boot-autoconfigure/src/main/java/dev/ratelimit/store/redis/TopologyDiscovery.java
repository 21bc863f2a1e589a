package dev.ratelimit.store.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * The servers that can say where the primaries are: sentinels, or a cluster's nodes. It stays with one that answers.
 * A question does not wait for the one before it, so a server that hangs costs one turn.
 */
final class TopologyDiscovery {

    private final Connector connector;
    private final Duration interval;
    private final CommandArguments question;
    private final AtomicInteger turn = new AtomicInteger();
    private final AtomicReference<@Nullable Source> kept = new AtomicReference<>();

    private volatile List<NodeAddress> servers;
    private volatile Supplier<RedisTarget.Credentials> credentials;
    private volatile long nextDueAt = System.nanoTime();
    private volatile @Nullable String failure;

    /** The interval is that between questions while nothing suggests a change. */
    TopologyDiscovery(
            Connector connector,
            Duration interval,
            CommandArguments question,
            Supplier<RedisTarget.Credentials> credentials) {
        this.connector = connector;
        this.interval = interval;
        this.question = question;
        this.servers = connector.target().seeds();
        this.credentials = credentials;
    }

    void useServers(List<NodeAddress> others) {
        servers = others;
    }

    void useCredentials(Supplier<RedisTarget.Credentials> others) {
        credentials = others;
    }

    /** Makes the next question due now. */
    void refreshNow() {
        nextDueAt = System.nanoTime();
    }

    /** Why the last question got no answer, or null if it did. */
    @Nullable
    String failure() {
        return failure;
    }

    /**
     * Asks, if it is time to. The result never fails.
     *
     * @param doubt whether the last answer leads to trouble; its source may be cut off, so another is asked at once
     * @param listener takes the answer, which may be a {@link JedisDataException}, and the server that gave it
     */
    CompletableFuture<?> ask(boolean doubt, BiConsumer<@Nullable Object, NodeAddress> listener) {
        if (!doubt && System.nanoTime() - nextDueAt < 0) {
            return CompletableFuture.completedFuture(true);
        }
        if (doubt) {
            keep(null);
        }
        Source last = kept.getAndSet(null);
        List<NodeAddress> all = servers;
        NodeAddress server = last != null ? last.server : all.get(Math.floorMod(turn.getAndIncrement(), all.size()));
        return CompletableFuture.runAsync(
                        () -> ask(
                                last != null ? last : new Source(server, connector.open(server, credentials.get(), 0)),
                                listener),
                        connector.executor())
                .handle((done, cause) ->
                        failure = cause == null ? null : server + ": " + FailureMessages.describe(cause));
    }

    private void ask(Source source, BiConsumer<@Nullable Object, NodeAddress> listener) {
        DeadlineTimer timer = connector.timer();
        try {
            Object answer;
            try {
                answer = source.connection.call(
                        question, timer, Math.min(timer.deadline(), connector.connectDeadline()));
            } catch (JedisDataException error) {
                answer = error;
            }
            listener.accept(answer, source.server);
        } catch (RuntimeException cause) {
            source.connection.close();
            throw cause;
        }
        nextDueAt = System.nanoTime() + interval.toNanos();
        keep(source);
    }

    private void keep(@Nullable Source source) {
        Source replaced = kept.getAndSet(source);
        if (replaced != null) {
            replaced.connection.close();
        }
    }

    private record Source(NodeAddress server, Connection connection) {}
}
