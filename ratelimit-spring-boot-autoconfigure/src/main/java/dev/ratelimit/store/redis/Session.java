package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.DeadlineTimer;
import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** One connection to a primary, from the proof that it works until it ends. */
final class Session {

    private static final long MEASURING_NANOS = Duration.ofMillis(30).toNanos();
    private static final long LONGEST_PAUSE_NANOS = Duration.ofMillis(100).toNanos();

    private final RedisParts parts;
    private final DeadlineTimer timer;
    private final ScriptBatcher batcher;
    private final CallPipeline pipeline;
    private final Heartbeat heartbeat;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private volatile boolean proven;
    private volatile long closeBy = Long.MAX_VALUE;

    private Session(Connection connection, RedisTarget.Credentials credentials, RedisParts parts, NodeClient node) {
        this.parts = parts;
        this.timer = parts.connector().timer();
        this.batcher = new ScriptBatcher(connection, parts, node);
        this.pipeline = batcher.pipeline();
        this.heartbeat = new Heartbeat(node, pipeline, parts, credentials);
    }

    /** Blocks, and throws unless the connection works. */
    static Session open(NodeAddress address, int attempt, boolean clustered, RedisParts parts, NodeClient node) {
        RedisTarget target = parts.connector().target();
        RedisTarget.Credentials credentials = target.credentials().get();
        Connection connection = parts.connector().open(address, credentials, target.database(), attempt);
        Session session = new Session(connection, credentials, parts, node);
        try {
            parts.connector().executor().execute(session::serve);
            session.prove(clustered, node.homeSlot());
            return session;
        } catch (RuntimeException | Error failure) {
            session.pipeline.fail(failure);
            throw failure;
        }
    }

    /** Only a write proves it: a full or read-only server fails nothing else. */
    private void prove(boolean clustered, int homeSlot) {
        RoutingMode routing = clustered ? RoutingMode.SAME_SLOT : RoutingMode.ANY;
        beat();
        Throwable failure = Probe.send(batcher, routing, timer, clustered ? List.of(homeSlot) : List.of(0, 1));
        if (failure != null && !(clustered && Redirect.explains(failure))) {
            throw new CompletionException(failure);
        }
        // Until the link has proved fast, or has had a fair chance to.
        for (long end = timer.now() + MEASURING_NANOS; batcher.slowLink() && failure == null && !timer.isPast(end); ) {
            failure = Probe.send(batcher, routing, timer, List.of(homeSlot));
        }
        if (parts.recovery().isDue()) {
            parts.recovery().run(pipeline, parts);
            // Finding that data is missing begins a new generation.
            beat();
        }
        proven = true;
    }

    private void beat() {
        try {
            heartbeat.beat(true);
        } catch (JedisDataException error) {
            // One that has been redirected to may own no slot yet. The probe tells a cluster from one server.
            if (!Redirect.explains(error)) {
                throw error;
            }
        }
    }

    /** Reads for as long as the connection lasts, and then hands what is unanswered to {@link Recovery}. */
    private void serve() {
        Runnable onTick = this::onTick;
        timer.add(onTick);
        try {
            List<Call> unanswered = pipeline.serve();
            Throwable cause = requireNonNull(pipeline.failure());
            // Not as an error reply, which would say that these calls have not run.
            unanswered.forEach(call ->
                    call.abandon(cause instanceof JedisDataException ? new JedisConnectionException(cause) : cause));
            batcher.failQueued(cause);
            if (proven) {
                parts.recovery().broke(heartbeat.last(), batcher.lastAnswered(), unanswered);
            }
        } finally {
            timer.remove(onTick);
            ended.complete(true);
        }
    }

    private void onTick() {
        batcher.onTick();
        boolean drained = batcher.queued() == 0 && pipeline.calls() == 0;
        if (closeBy != Long.MAX_VALUE && (drained || timer.isPast(closeBy))) {
            pipeline.fail(new JedisConnectionException("The connection was closed"));
        }
    }

    /** Runs the heartbeat on the calling thread, until the connection ends or is no longer wanted. */
    void watch(BooleanSupplier unwanted) {
        while (pipeline.failure() == null && !unwanted.getAsBoolean()) {
            heartbeat.run();
            LockSupport.parkNanos(Math.min(LONGEST_PAUSE_NANOS, timer.allowed() / 2));
        }
        close().join();
    }

    ScriptBatcher batcher() {
        return batcher;
    }

    /** What ended it, or null while it works. */
    @Nullable
    Throwable failure() {
        return pipeline.failure();
    }

    /** Lets what was sent before arrive, such as the refunds of a shutdown, and then disconnects. */
    synchronized CompletableFuture<?> close() {
        closeBy = Math.min(closeBy, timer.deadline());
        return ended;
    }
}
