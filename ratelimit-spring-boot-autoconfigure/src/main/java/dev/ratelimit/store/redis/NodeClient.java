package dev.ratelimit.store.redis;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import io.lettuce.core.RedisURI;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The way to one primary, and its circuit breaker. While it has no working connection, decisions fail without waiting,
 * and only {@link #repair} touches the network. The exception is a new client's first deadline, in which they wait for
 * it to open, so that a planned failover or a new shard makes nothing fall back.
 */
final class NodeClient {

    /** A counter and a log, which Redis keeps with different commands. No policy's name begins with an underscore. */
    private static final List<Limit> PROBES = Stream.of(Algorithm.FIXED_WINDOW, Algorithm.SLIDING_LOG)
            .map(algorithm -> Limit.of(
                    "_probe",
                    algorithm,
                    new Rate(1, RatePeriod.of(RatePeriod.SECOND)),
                    1,
                    ZoneOffset.UTC,
                    DistributionOptions.DEFAULT))
            .toList();

    private final RedisURI server;
    private final Connector connector;
    private final Function<Connection, ScriptBatcher> newBatcher;
    private final CompletableFuture<Boolean> firstAttempt = new CompletableFuture<>();
    private final CompletableFuture<Boolean> opening;

    private volatile @Nullable ScriptBatcher batcher;
    private volatile String lastAttempt = "Not connected yet";
    private CompletableFuture<?> attempt = CompletableFuture.completedFuture(true);
    private boolean closed;

    NodeClient(RedisURI server, Connector connector, Function<Connection, ScriptBatcher> newBatcher) {
        this.server = server;
        this.connector = connector;
        this.newBatcher = newBatcher;
        this.opening = connector.timer().withDeadline(connector.timer().deadline(), () -> firstAttempt);
    }

    String host() {
        return server.getHost();
    }

    CompletableFuture<Script.Readings> submit(List<? extends Charge> charges, RoutingMode routing) {
        ScriptBatcher current = working();
        return current != null ? current.submit(charges, routing) : onceOpen(opened -> opened.submit(charges, routing));
    }

    CompletableFuture<List<String>> run(ScriptCall call, RoutingMode routing) {
        return onceOpen(opened -> opened.run(call, routing));
    }

    private <T> CompletableFuture<T> onceOpen(Function<ScriptBatcher, CompletableFuture<T>> work) {
        if (!opening.isDone()) {
            DeadlineTimer timer = connector.timer();
            return timer.withDeadline(timer.deadline(), () -> opening.thenCompose(over -> onceOpen(work)));
        }
        ScriptBatcher current = working();
        return current == null ? FailureMessages.unusable(failure()) : work.apply(current);
    }

    private @Nullable ScriptBatcher working() {
        ScriptBatcher current = batcher;
        return current == null || current.broken() != null ? null : current;
    }

    /**
     * Connects if need be, and proves it by writing to these slots: a full or read-only server fails nothing else. The
     * result tells when the attempt is over, and never fails.
     */
    synchronized CompletableFuture<?> repair(int... slots) {
        if (!closed && attempt.isDone() && working() == null) {
            attempt = connector
                    .open(server)
                    .thenApply(newBatcher)
                    .thenCompose(fresh -> fresh.prove(probe(slots)).thenApply(proven -> fresh))
                    .handle(this::conclude)
                    .thenRun(() -> firstAttempt.complete(true));
        }
        return attempt;
    }

    private synchronized boolean conclude(@Nullable ScriptBatcher fresh, @Nullable Throwable failure) {
        if (failure != null) {
            lastAttempt = FailureMessages.describe(failure);
        }
        batcher = fresh;
        if (closed && fresh != null) {
            var unused = fresh.close();
        }
        return fresh != null;
    }

    private static List<Charge> probe(int... slots) {
        KeyStates keys = new KeyStates(() -> 0);
        return Arrays.stream(slots)
                .boxed()
                .map(slot -> keys.get(ClientKey.of(new KeyDigest(0, slot))))
                .flatMap(key ->
                        PROBES.stream().map(limit -> new Charge(Action.SETTLE, limit, key.limit(limit.name()), 1)))
                .toList();
    }

    /** Null while it works. */
    @Nullable
    String failure() {
        boolean tried = opening.isDone();
        ScriptBatcher current = batcher;
        String cause = current != null ? current.broken() : tried ? lastAttempt : null;
        return cause == null ? null : RedisTarget.address(server) + ": " + cause;
    }

    int queued() {
        ScriptBatcher current = batcher;
        return current == null ? 0 : current.queued();
    }

    /** Lets what was sent before arrive, such as the refunds of a shutdown, and then disconnects. */
    synchronized CompletableFuture<?> close() {
        closed = true;
        ScriptBatcher current = working();
        return current == null ? CompletableFuture.completedFuture(true) : current.close();
    }

    static CompletableFuture<?> closeAll(Collection<NodeClient> clients) {
        return CompletableFuture.allOf(clients.stream().map(NodeClient::close).toArray(CompletableFuture<?>[]::new));
    }
}
