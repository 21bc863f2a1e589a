package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Carries decisions over one connection, many to a call. A decision that finds the connection idle leaves at once;
 * those that arrive meanwhile leave together in the next call. After its first real failure a batcher is finished.
 *
 * <p>Its private methods run on the connection's own thread, deadlines included.
 */
final class ScriptBatcher {

    private static final int MAX_WAITING = 50_000;
    private static final int MAX_CHARGES_PER_CALL = 256;

    private final Connection connection;
    private final boolean clustered;
    private final Script script;
    private final CallCounts callCounts;
    private final DeadlineTimer timer;
    private final ScheduledExecutorService loop;
    private final FlushPolicy flushPolicy = new FlushPolicy();
    private final ConnectionHealth health;

    private final Queue<PendingDecision> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();

    /** Whether a call could leave now, and the next submitter must therefore wake the connection's thread. */
    private final AtomicBoolean idle = new AtomicBoolean(true);

    private final Runnable flush = this::flush;
    private final Runnable onTick = this::onTick;
    private final CompletableFuture<Throwable> ended = new CompletableFuture<>();
    private volatile @Nullable String broken;
    private volatile long closeBy = Long.MAX_VALUE;

    /** The decisions in the calls that are in flight. */
    private volatile int carried;

    private final Set<Batch> inFlight = new LinkedHashSet<>();
    private boolean scriptSent;
    private boolean flushDue;

    /** If it is {@code clustered}, one call can reach only one slot. */
    ScriptBatcher(Connection connection, boolean clustered, Script script, DeadlineTimer timer, CallCounts callCounts) {
        this.connection = connection;
        this.clustered = clustered;
        this.script = script;
        this.callCounts = callCounts;
        this.timer = timer;
        this.loop = timer.loop();
        this.health = new ConnectionHealth(connection, timer, flushPolicy);
        timer.add(onTick);
    }

    /** Sends the probe, if there is one, and measures the link. If the result fails, the batcher is finished. */
    CompletableFuture<?> prove(List<Charge> probe) {
        // Twice, because the first call carries the script and the second only names it.
        CompletableFuture<?> written = probe.isEmpty()
                ? CompletableFuture.completedFuture(true)
                : submit(probe, RoutingMode.ALONE).thenCompose(first -> submit(probe, RoutingMode.ALONE));
        return written.handle((outcomes, failure) -> failure)
                .thenComposeAsync(
                        failure -> {
                            if (failure == null || (clustered && Redirect.explains(failure))) {
                                return health.measure();
                            }
                            disconnect(failure);
                            return CompletableFuture.failedFuture(failure);
                        },
                        loop);
    }

    /** The result fails if Redis does, or is late, or if too many are waiting already. */
    CompletableFuture<Script.Readings> submit(List<? extends Charge> charges, RoutingMode routing) {
        int waiting = queued.incrementAndGet();
        if (waiting + carried > MAX_WAITING) {
            queued.decrementAndGet();
            return CompletableFuture.failedFuture(timer.timeout());
        }
        PendingDecision request = new PendingDecision(charges, routing, timer.deadline());
        queue.add(request);
        if ((idle.get() && idle.compareAndSet(true, false)) || waiting == FlushPolicy.WORTH_A_CALL) {
            try {
                loop.execute(flush);
            } catch (RejectedExecutionException shutDown) {
                idle.set(true);
                failQueued(shutDown);
            }
        }
        return request.answer;
    }

    /** Its failure, even by being late, is its caller's alone. */
    CompletableFuture<List<String>> run(ScriptCall call, RoutingMode routing) {
        return timer.withDeadline(
                timer.deadline(),
                () -> CompletableFuture.completedFuture(call)
                        .thenComposeAsync(each -> each.sendOver(connection, routing), loop));
    }

    int queued() {
        return queued.get();
    }

    /** What finished it, or null while it works. */
    @Nullable
    String broken() {
        return broken;
    }

    /** Ends it once nothing is waiting, or else at the deadline. */
    CompletableFuture<?> close() {
        closeBy = timer.deadline();
        return ended;
    }

    private void flush() {
        do {
            if (ended.isDone()) {
                failQueued(ended.join());
            }
            while (!queue.isEmpty() && hasRoom()) {
                sendBatch();
            }
            boolean room = hasRoom();
            idle.set(room);
            if (!room && flushPolicy.slowLink() && !flushDue) {
                flushDue = true;
                var unused = loop.schedule(this::flushWhenDue, FlushPolicy.GAP_NANOS, TimeUnit.NANOSECONDS);
            }
        } while (!queue.isEmpty() && idle.compareAndSet(true, false));
    }

    private void flushWhenDue() {
        flushDue = false;
        flush();
    }

    private boolean hasRoom() {
        return flushPolicy.allows(inFlight.size(), queued.get());
    }

    private void sendBatch() {
        List<PendingDecision> batch = new ArrayList<>();
        PendingDecision next;
        for (int charges = 0; charges < MAX_CHARGES_PER_CALL && (next = queue.poll()) != null; ) {
            batch.add(next);
            charges += next.charges.size();
        }
        queued.addAndGet(-batch.size());
        if (clustered && batch.size() > 1) {
            Map<Object, List<PendingDecision>> calls = new LinkedHashMap<>();
            for (PendingDecision request : batch) {
                Object company = request.routing == RoutingMode.SHARED ? request.slot() : request;
                calls.computeIfAbsent(company, any -> new ArrayList<>()).add(request);
            }
            calls.values().forEach(this::send);
        } else if (!batch.isEmpty()) {
            send(batch);
        }
    }

    private void send(List<PendingDecision> requests) {
        Batch call = new Batch(requests);
        inFlight.add(call);
        carry(requests.size());
        callCounts.sent(requests.size());
        call.send(!scriptSent);
        scriptSent = true;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the connection's thread writes it.
    private void carry(int more) {
        carried += more;
    }

    private void onTick() {
        long now = timer.now();
        for (PendingDecision late; (late = queue.peek()) != null && late.deadline <= now; ) {
            queue.poll();
            queued.decrementAndGet();
            late.answer.completeExceptionally(timer.timeout());
        }
        boolean timedOut = false;
        for (Batch call : List.copyOf(inFlight)) {
            if (call.expire(now)) {
                inFlight.remove(call);
                carry(-call.requests.size());
                timedOut = true;
            }
        }
        if (timedOut) {
            health.timedOut();
        }
        boolean drained = inFlight.isEmpty() && queue.isEmpty();
        if (!connection.isOpen() || closeBy <= now || (drained && closeBy != Long.MAX_VALUE)) {
            disconnect(new RedisConnectionException("The connection was closed"));
        } else if (health.dead()) {
            disconnect(timer.timeout());
        } else if (drained && !timedOut) {
            health.idle();
        } else if (timedOut) {
            flush();
        }
    }

    private void disconnect(Throwable cause) {
        if (broken != null) {
            return;
        }
        broken = FailureMessages.describe(cause);
        timer.remove(onTick);
        List<Batch> lost = List.copyOf(inFlight);
        inFlight.clear();
        lost.forEach(call -> call.fail(cause));
        connection.close();
        ended.complete(cause);
        flush();
    }

    private void failQueued(Throwable cause) {
        for (PendingDecision request; (request = queue.poll()) != null; ) {
            queued.decrementAndGet();
            request.answer.completeExceptionally(cause);
        }
    }

    /** One run of the script. */
    private final class Batch {

        private final List<PendingDecision> requests;

        /** Its own, so that the time that its requests spent in a long queue is not held against Redis. */
        private final long deadline = timer.deadline();

        private long sentAt;

        Batch(List<PendingDecision> requests) {
            this.requests = requests;
        }

        void send(boolean withSource) {
            try {
                Script.Input input = script.encode(requests);
                sentAt = System.nanoTime();
                flushPolicy.sent(sentAt);
                var commands = connection.next(requests.get(0).routing);
                RedisFuture<byte[]> reply = withSource
                        ? commands.eval(Script.SOURCE, ScriptOutputType.VALUE, input.keys, input.charges)
                        : commands.evalsha(Script.SHA, ScriptOutputType.VALUE, input.keys, input.charges);
                var unused = reply.thenAccept(this::onReply).exceptionally(this::failSoon);
            } catch (RuntimeException failure) {
                failSoon(failure);
            }
        }

        /** Lettuce fails commands on other threads too, and sometimes before it returns them. */
        private @Nullable Void failSoon(Throwable failure) {
            loop.execute(() -> onFailure(NestedExceptionUtils.getMostSpecificCause(failure)));
            return null;
        }

        private void onReply(byte[] reply) {
            // Redis works on the next call while this one's callers wake.
            if (land()) {
                script.answer(requests, reply);
            }
        }

        /** Tells whether the answer is in time, and if so makes way for the next call. */
        private boolean land() {
            boolean inTime = inFlight.remove(this);
            if (inTime) {
                carry(-requests.size());
                health.answered(sentAt);
                flush();
            }
            return inTime;
        }

        private void onFailure(Throwable cause) {
            if (cause instanceof RedisNoScriptException) {
                // Nothing was charged, so this is no replay.
                if (inFlight.contains(this)) {
                    send(true);
                }
                return;
            }
            if (clustered && Redirect.explains(cause)) {
                land();
            } else {
                disconnect(cause);
            }
            fail(cause);
        }

        /** Fails the requests that are late, and tells whether the call is. */
        boolean expire(long now) {
            for (PendingDecision request : requests) {
                if (request.deadline <= now) {
                    request.answer.completeExceptionally(timer.timeout());
                }
            }
            return deadline <= now;
        }

        void fail(Throwable cause) {
            requests.forEach(request -> request.answer.completeExceptionally(cause));
        }
    }
}
