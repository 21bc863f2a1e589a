package dev.ratelimit.store.redis;

import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The servers that can say where the primaries are: sentinels, or a cluster's nodes. It stays with one that answers.
 * A question does not wait for the one before it, so a server that hangs costs one turn.
 */
final class TopologyDiscovery {

    private final Connector connector;
    private final Duration interval;
    private final CommandType command;
    private final List<String> arguments;
    private final AtomicInteger turn = new AtomicInteger();
    private final AtomicReference<@Nullable Source> kept = new AtomicReference<>();

    private volatile List<RedisURI> servers = List.of();
    private volatile long nextDueAt = System.nanoTime();
    private volatile @Nullable String failure;

    /** The interval is that between questions while nothing suggests a change. */
    TopologyDiscovery(Connector connector, Duration interval, CommandType command, String... arguments) {
        this.connector = connector;
        this.interval = interval;
        this.command = command;
        this.arguments = List.of(arguments);
    }

    void useServers(List<RedisURI> servers) {
        this.servers = servers;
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
     * @param listener takes the answer, and the host that gave it
     */
    CompletableFuture<?> ask(boolean doubt, BiConsumer<List<Object>, String> listener) {
        if (!doubt && System.nanoTime() - nextDueAt < 0) {
            return CompletableFuture.completedFuture(true);
        }
        if (doubt) {
            keep(null);
        }
        Source last = kept.getAndSet(null);
        List<RedisURI> all = servers;
        RedisURI server = last != null ? last.server : all.get(Math.floorMod(turn.getAndIncrement(), all.size()));
        return (last != null ? CompletableFuture.completedFuture(last.connection) : connector.open(server))
                .thenCompose(connection -> question(new Source(server, connection)))
                .thenAccept(answer -> {
                    listener.accept(answer, server.getHost());
                    nextDueAt = System.nanoTime() + interval.toNanos();
                })
                .handle((done, failure) -> this.failure = failure == null
                        ? null
                        : RedisTarget.address(server) + ": " + FailureMessages.describe(failure));
    }

    private CompletableFuture<List<Object>> question(Source source) {
        CommandArgs<byte[], byte[]> words = new CommandArgs<>(ByteArrayCodec.INSTANCE);
        arguments.forEach(words::add);
        DeadlineTimer timer = connector.timer();
        return timer.withDeadline(
                        Math.min(
                                timer.deadline(),
                                timer.now() + connector.connectTimeout().toNanos()),
                        () -> source.connection
                                .next(PendingDecision.RoutingMode.ALONE)
                                .dispatch(command, new ArrayOutput<>(ByteArrayCodec.INSTANCE), words)
                                .toCompletableFuture())
                .whenComplete((answer, failure) -> {
                    if (failure == null) {
                        keep(source);
                    } else {
                        source.connection.close();
                    }
                });
    }

    private void keep(@Nullable Source source) {
        Source replaced = kept.getAndSet(source);
        if (replaced != null) {
            replaced.connection.close();
        }
    }

    private record Source(RedisURI server, Connection connection) {}
}
