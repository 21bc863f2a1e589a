package dev.ratelimit.store.redis;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.Sharing;
import dev.ratelimit.policy.Span;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Key;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.redis.Request.Way;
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
 * The way to one primary, and its circuit breaker. While it has no working pipeline, decisions fail without waiting,
 * and only {@link #repair} touches the network. The exception is a new lane's first deadline, in which they wait for
 * it to open, so that a planned failover or a new shard makes nothing fall back.
 */
final class Lane {

    /** A counter and a log, which Redis keeps with different commands. No policy's name begins with an underscore. */
    private static final List<Limit> PROBES = Stream.of(Algorithm.FIXED_WINDOW, Algorithm.SLIDING_LOG)
            .map(algorithm -> Limit.of(
                    "_probe", algorithm, new Rate(1, Span.of(Span.SECOND)), 1, ZoneOffset.UTC, Sharing.DEFAULT))
            .toList();

    private final RedisURI server;
    private final Connector connector;
    private final Function<Connection, Pipeline> newPipeline;
    private final CompletableFuture<Boolean> firstAttempt = new CompletableFuture<>();
    private final CompletableFuture<Boolean> opening;

    private volatile @Nullable Pipeline pipeline;
    private volatile String lastAttempt = "Not connected yet";
    private CompletableFuture<?> attempt = CompletableFuture.completedFuture(true);
    private boolean closed;

    Lane(RedisURI server, Connector connector, Function<Connection, Pipeline> newPipeline) {
        this.server = server;
        this.connector = connector;
        this.newPipeline = newPipeline;
        this.opening = connector.pulse().by(connector.pulse().deadline(), () -> firstAttempt);
    }

    String host() {
        return server.getHost();
    }

    CompletableFuture<List<Outcome>> submit(List<Charge> charges, Way way) {
        Pipeline current = working();
        return current != null ? current.submit(charges, way) : onceOpen(opened -> opened.submit(charges, way));
    }

    CompletableFuture<List<String>> run(Errand errand, Way way) {
        return onceOpen(opened -> opened.run(errand, way));
    }

    private <T> CompletableFuture<T> onceOpen(Function<Pipeline, CompletableFuture<T>> work) {
        if (!opening.isDone()) {
            Pulse pulse = connector.pulse();
            return pulse.by(pulse.deadline(), () -> opening.thenCompose(over -> onceOpen(work)));
        }
        Pipeline current = working();
        return current == null ? Trouble.unusable(trouble()) : work.apply(current);
    }

    private @Nullable Pipeline working() {
        Pipeline current = pipeline;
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
                    .thenApply(newPipeline)
                    .thenCompose(fresh -> fresh.prove(probe(slots)).thenApply(proven -> fresh))
                    .handle(this::conclude)
                    .thenRun(() -> firstAttempt.complete(true));
        }
        return attempt;
    }

    private synchronized boolean conclude(@Nullable Pipeline fresh, @Nullable Throwable failure) {
        if (failure != null) {
            lastAttempt = Trouble.describe(failure);
        }
        pipeline = fresh;
        if (closed && fresh != null) {
            var unused = fresh.close();
        }
        return fresh != null;
    }

    private static List<Charge> probe(int... slots) {
        return Arrays.stream(slots)
                .boxed()
                .flatMap(slot -> PROBES.stream().map(limit -> Charge.of(Action.SETTLE, limit, new Key(0, slot), 1)))
                .toList();
    }

    /** Null while it works. */
    @Nullable
    String trouble() {
        boolean tried = opening.isDone();
        Pipeline current = pipeline;
        String cause = current != null ? current.broken() : tried ? lastAttempt : null;
        return cause == null ? null : RedisTarget.address(server) + ": " + cause;
    }

    int queued() {
        Pipeline current = pipeline;
        return current == null ? 0 : current.queued();
    }

    /** Lets what was sent before arrive, such as the refunds of a shutdown, and then disconnects. */
    synchronized CompletableFuture<?> close() {
        closed = true;
        Pipeline current = working();
        return current == null ? CompletableFuture.completedFuture(true) : current.close();
    }

    static CompletableFuture<?> closeAll(Collection<Lane> lanes) {
        return CompletableFuture.allOf(lanes.stream().map(Lane::close).toArray(CompletableFuture<?>[]::new));
    }
}
