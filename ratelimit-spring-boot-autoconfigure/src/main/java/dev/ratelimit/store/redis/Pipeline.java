package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Carries decisions over one connection, many to a call. A decision that finds the connection idle leaves at once;
 * those that arrive meanwhile leave together in the next call. After its first real failure a pipeline is finished.
 *
 * <p>Apart from {@link #submit}, everything runs on the connection's own thread, deadlines included. They are counted
 * in ticks of that thread, so time in which this JVM could not have read a reply is not held against Redis.
 */
final class Pipeline {

    private static final int MAX_QUEUED = 50_000;
    private static final int MAX_ERRANDS = 1_000;
    private static final int MAX_CHARGES_PER_CALL = 256;
    private static final int TICKS_PER_DEADLINE = 20;
    private static final int MAX_TIMEOUTS_IN_A_ROW = 3;

    /** Beyond this round trip, waiting for the call ahead costs more than sharing a call saves. */
    private static final long SLOW_LINK_NANOS = 500_000;

    private static final int CALLS_ON_A_SLOW_LINK = 32;

    private final Connection connection;
    private final Script script;
    private final Traffic traffic;
    private final TimeoutException timeout;
    private final ScheduledFuture<?> ticking;

    private final Queue<Request> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();

    /** Those that Redis has not answered, each with its deadline. */
    private final Map<CompletableFuture<?>, Long> errands = new ConcurrentHashMap<>();

    /** Whether a call could leave now, and the next submitter must therefore wake the connection's thread. */
    private final AtomicBoolean idle = new AtomicBoolean(true);

    private final Runnable flush = this::flush;
    private volatile long tick;
    private volatile @Nullable Throwable broken;

    private final Set<Call> inFlight = new LinkedHashSet<>();
    private long quickestNanos = Long.MAX_VALUE;
    private int timeoutsInARow;

    Pipeline(Connection connection, Script script, Duration deadline, Traffic traffic) {
        this.connection = connection;
        this.script = script;
        this.traffic = traffic;
        this.timeout = new TimeoutException("No answer within " + deadline.toMillis() + " ms");
        long interval = deadline.toNanos() / TICKS_PER_DEADLINE;
        this.ticking = connection.loop().scheduleWithFixedDelay(this::onTick, interval, interval, TimeUnit.NANOSECONDS);
    }

    /** The result fails if Redis does, or is late, or if too many are waiting already. */
    CompletableFuture<List<Outcome>> submit(List<Charge> charges) {
        return submit(charges, 1);
    }

    CompletableFuture<List<Outcome>> submit(List<Charge> charges, int deadlines) {
        if (queued.incrementAndGet() > MAX_QUEUED) {
            queued.decrementAndGet();
            return CompletableFuture.failedFuture(timeout);
        }
        Request request = new Request(charges, tick + (long) deadlines * TICKS_PER_DEADLINE);
        queue.add(request);
        if (idle.get() && idle.compareAndSet(true, false)) {
            try {
                connection.loop().execute(flush);
            } catch (RejectedExecutionException shutDown) {
                idle.set(true);
                failQueued(shutDown);
            }
        }
        return request.answer;
    }

    /** Its failure, even by being late, is its caller's alone. */
    @SuppressWarnings("CollectionUndefinedEquality") // Identity is what is meant.
    CompletableFuture<List<String>> run(Errand errand) {
        if (errands.size() >= MAX_ERRANDS) {
            return CompletableFuture.failedFuture(timeout);
        }
        CompletableFuture<List<String>> answer = new CompletableFuture<>();
        errands.put(answer, tick + TICKS_PER_DEADLINE);
        var unused = CompletableFuture.completedFuture(connection)
                .thenCompose(errand::sendOver)
                .whenComplete((reply, failure) -> {
                    errands.remove(answer);
                    if (failure == null) {
                        answer.complete(reply);
                    } else {
                        answer.completeExceptionally(failure);
                    }
                });
        return answer;
    }

    int queued() {
        return queued.get();
    }

    /** What finished it, or null while it works. */
    @Nullable
    Throwable broken() {
        return broken;
    }

    private void flush() {
        do {
            Throwable cause = broken;
            if (cause != null) {
                failQueued(cause);
            }
            while (hasRoom() && !queue.isEmpty()) {
                sendBatch();
            }
            idle.set(hasRoom());
        } while (!queue.isEmpty() && idle.compareAndSet(true, false));
    }

    private boolean hasRoom() {
        return inFlight.size() < (quickestNanos > SLOW_LINK_NANOS ? CALLS_ON_A_SLOW_LINK : 1);
    }

    private void sendBatch() {
        List<Request> batch = new ArrayList<>();
        Request next;
        for (int charges = 0; charges < MAX_CHARGES_PER_CALL && (next = queue.poll()) != null; ) {
            batch.add(next);
            charges += next.charges.size();
        }
        queued.addAndGet(-batch.size());
        if (connection.clustered() && batch.size() > 1) {
            batch.stream()
                    .collect(Collectors.groupingBy(Request::slot))
                    .values()
                    .forEach(this::send);
        } else {
            send(batch);
        }
    }

    private void send(List<Request> requests) {
        Call call = new Call(requests);
        inFlight.add(call);
        traffic.sent(requests.size());
        call.send(false);
    }

    private void onTick() {
        long now = tick + 1;
        tick = now;
        if (!connection.clustered() && !connection.channel().isOpen()) {
            breakOff(new RedisConnectionException("The connection was closed"));
            return;
        }
        for (Request late; (late = queue.peek()) != null && late.deadline <= now; ) {
            queue.remove();
            queued.decrementAndGet();
            late.answer.completeExceptionally(timeout);
        }
        errands.forEach((answer, deadline) -> {
            if (deadline <= now) {
                answer.completeExceptionally(timeout);
            }
        });
        if (inFlight.isEmpty()) {
            return;
        }
        boolean timedOut = false;
        for (Call call : List.copyOf(inFlight)) {
            if (call.expire(now)) {
                inFlight.remove(call);
                timedOut = true;
            }
        }
        if (timedOut && ++timeoutsInARow >= MAX_TIMEOUTS_IN_A_ROW) {
            breakOff(timeout);
        } else if (timedOut) {
            flush();
        }
    }

    /** Ends it from another thread. */
    void close() {
        connection.loop().execute(() -> breakOff(new RedisConnectionException("The connection was closed")));
    }

    private void breakOff(Throwable cause) {
        if (broken != null) {
            return;
        }
        broken = cause;
        ticking.cancel(false);
        List<Call> lost = List.copyOf(inFlight);
        inFlight.clear();
        lost.forEach(call -> call.fail(cause));
        errands.keySet().forEach(answer -> answer.completeExceptionally(cause));
        flush();
        var unused = connection.channel().closeAsync();
    }

    private void failQueued(Throwable cause) {
        for (Request request; (request = queue.poll()) != null; ) {
            queued.decrementAndGet();
            request.answer.completeExceptionally(cause);
        }
    }

    /** One run of the script. */
    private final class Call {

        private final List<Request> requests;
        private final Script.Input input;
        private long sentAt;

        Call(List<Request> requests) {
            this.requests = requests;
            this.input = script.encode(requests);
        }

        void send(boolean withSource) {
            if (!inFlight.contains(this)) {
                return;
            }
            sentAt = System.nanoTime();
            try {
                RedisFuture<byte[]> reply = withSource
                        ? connection.commands().eval(Script.SOURCE, ScriptOutputType.VALUE, input.keys, input.charges)
                        : connection.commands().evalsha(Script.SHA, ScriptOutputType.VALUE, input.keys, input.charges);
                var unused = reply.whenComplete((bytes, failure) -> {
                    if (failure == null) {
                        onReply(bytes);
                    } else {
                        // Lettuce fails commands on other threads too, and sometimes before it returns them.
                        connection.loop().execute(() -> onFailure(failure));
                    }
                });
            } catch (RuntimeException failure) {
                connection.loop().execute(() -> onFailure(failure));
            }
        }

        private void onReply(byte[] reply) {
            timeoutsInARow = 0;
            quickestNanos = Math.min(quickestNanos, System.nanoTime() - sentAt);
            if (inFlight.remove(this)) {
                // Redis works on the next call while this one's callers wake.
                flush();
                script.answer(requests, reply);
            }
        }

        /** Only after these two errors is it certain that nothing was charged, and so safe to send again. */
        private void onFailure(Throwable failure) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
            if (cause instanceof RedisNoScriptException) {
                send(true);
            } else if (String.valueOf(cause.getMessage()).startsWith("TRYAGAIN")) {
                var unused = connection.loop().schedule(() -> send(false), 2, TimeUnit.MILLISECONDS);
            } else {
                breakOff(cause);
            }
        }

        /** Fails the requests that are late, and tells whether nobody waits for this call any more. */
        boolean expire(long now) {
            boolean all = true;
            for (Request request : requests) {
                if (request.deadline <= now) {
                    request.answer.completeExceptionally(timeout);
                } else {
                    all = false;
                }
            }
            return all;
        }

        void fail(Throwable cause) {
            requests.forEach(request -> request.answer.completeExceptionally(cause));
        }
    }
}
