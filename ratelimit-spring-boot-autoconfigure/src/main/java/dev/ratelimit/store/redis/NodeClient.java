package dev.ratelimit.store.redis;

import dev.ratelimit.store.DeadlineTimer;
import dev.ratelimit.store.Epoch;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;

/**
 * The way to one primary, and its circuit breaker. A thread of its own keeps opening {@link Session}s. While it has
 * none that works, decisions fail without waiting. The exception is a new client's first deadline, in which they wait
 * for it to open, so that a planned failover or a new shard makes nothing fall back.
 */
final class NodeClient {

    private static final long PAUSE_NANOS = Duration.ofMillis(250).toNanos();

    private final NodeAddress address;
    private final boolean clustered;
    private final RedisParts parts;
    private final CompletableFuture<Boolean> opening = new CompletableFuture<>();
    private final AtomicBoolean started = new AtomicBoolean();
    private final AtomicInteger attempts = new AtomicInteger();
    private volatile int homeSlot;
    private volatile Epoch epoch = Epoch.UNKNOWN;
    private volatile boolean showsRestarts;
    private volatile @Nullable Session session;
    private volatile String lastFailure = "Not connected yet";
    private volatile boolean closed;

    NodeClient(NodeAddress address, boolean clustered, RedisParts parts) {
        this.address = address;
        this.clustered = clustered;
        this.parts = parts;
        DeadlineTimer timer = parts.connector().timer();
        long deadline = timer.deadline();
        Runnable endOpening = () -> {
            if (timer.isPast(deadline)) {
                opening.complete(false);
            }
        };
        timer.add(endOpening);
        var unused = opening.thenRun(() -> timer.remove(endOpening));
    }

    String host() {
        return address.host();
    }

    /** If the client that it replaces is down, the outage goes on until this one has connected. */
    void replace(@Nullable NodeClient previous) {
        if (previous != null && previous.failure() != null) {
            opening.complete(false);
        }
    }

    /** One of its own slots, for the keys that describe the node. */
    int homeSlot() {
        return homeSlot;
    }

    void moveHome(int slot) {
        homeSlot = slot;
    }

    Epoch epoch() {
        return epoch;
    }

    /** False if only a missing reply can show that the server has lost data. */
    boolean showsRestarts() {
        return showsRestarts;
    }

    /** Takes what a heartbeat has found. */
    void enter(Epoch found, boolean restartsShown) {
        showsRestarts = restartsShown;
        boolean restarted = found.recoversUntil() > 0 && !found.equals(epoch);
        epoch = found;
        if (restarted) {
            parts.recovery().restarted();
        }
    }

    /** Only the first call counts. */
    void startAfter(CompletableFuture<?> earlier) {
        if (!started.getAndSet(true)) {
            var unused =
                    earlier.thenRunAsync(this::stayConnected, parts.connector().executor());
        }
    }

    private void stayConnected() {
        while (!closed && !parts.connector().isClosed()) {
            try {
                Session opened = Session.open(address, attempts.get(), clustered, parts, this);
                session = opened;
                opening.complete(true);
                opened.watch(() -> closed);
            } catch (Throwable failure) {
                // Even an Error may pass, and nothing else would connect again.
                lastFailure = FailureMessages.describe(failure);
                session = null;
                opening.complete(false);
            }
            attempts.incrementAndGet();
            parts.onFailure().run();
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }

    /** How many connections have ended, or could not be opened. */
    int attempts() {
        return attempts.get();
    }

    PendingDecision submit(PendingDecision decision, boolean callerWaits) {
        boolean opened = opening.isDone();
        ScriptBatcher current = working();
        if (current == null && !opened) {
            var unused = opening.thenRun(() -> {
                var unusedToo = submit(decision, false);
            });
        } else if (current == null) {
            decision.fail(parts.connector().timer().timeout());
        } else if (callerWaits && !VirtualThreads.isCurrent()) {
            current.submitAndWait(decision);
        } else {
            current.submit(decision);
        }
        return decision;
    }

    /** See {@link Commands#call}. An error reply is its caller's alone, but a late one holds up every call behind it. */
    @Nullable
    Object call(CommandArguments command, boolean asking) {
        opening.join();
        ScriptBatcher current = working();
        if (current == null) {
            throw FailureMessages.unusable(failure());
        }
        Call.Command call = new Call.Command(command, asking);
        if (VirtualThreads.isCurrent()) {
            parts.connector().executor().execute(() -> current.pipeline().send(call));
        } else {
            current.pipeline().send(call);
        }
        return call.await();
    }

    private @Nullable ScriptBatcher working() {
        Session current = session;
        return current == null || current.failure() != null ? null : current.batcher();
    }

    /** Whether it works, and has been answering in time. */
    boolean isUsable() {
        ScriptBatcher current = working();
        return current != null && !current.pipeline().isLate();
    }

    /** Null while it works, or is still opening. */
    @Nullable
    String failure() {
        boolean opened = opening.isDone();
        Session current = session;
        if (current == null) {
            return opened ? address + ": " + lastFailure : null;
        }
        Throwable broken = current.failure();
        return broken == null ? null : address + ": " + FailureMessages.describe(broken);
    }

    int queued() {
        ScriptBatcher current = working();
        return current == null ? 0 : current.queued();
    }

    private CompletableFuture<?> close() {
        closed = true;
        Session current = session;
        return current == null ? CompletableFuture.completedFuture(true) : current.close();
    }

    static CompletableFuture<?> closeAll(Collection<NodeClient> clients) {
        return CompletableFuture.allOf(clients.stream().map(NodeClient::close).toArray(CompletableFuture<?>[]::new));
    }
}
