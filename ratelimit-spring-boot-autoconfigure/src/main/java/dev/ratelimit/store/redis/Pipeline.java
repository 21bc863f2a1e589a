package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.redis.Request.Way;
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
 * those that arrive meanwhile leave together in the next call. After its first real failure a pipeline is finished.
 *
 * <p>Its private methods run on the connection's own thread, deadlines included.
 */
final class Pipeline {

    private static final int MAX_WAITING = 50_000;
    private static final int MAX_CHARGES_PER_CALL = 256;

    private final Connection connection;
    private final boolean clustered;
    private final Script script;
    private final Traffic traffic;
    private final Pulse pulse;
    private final ScheduledExecutorService loop;
    private final Pace pace = new Pace();
    private final Vitals vitals;

    private final Queue<Request> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();

    /** Whether a call could leave now, and the next submitter must therefore wake the connection's thread. */
    private final AtomicBoolean idle = new AtomicBoolean(true);

    private final Runnable flush = this::flush;
    private final Runnable onBeat = this::onBeat;
    private final CompletableFuture<Throwable> ended = new CompletableFuture<>();
    private volatile @Nullable String broken;
    private volatile long closeBy = Long.MAX_VALUE;

    /** The decisions in the calls that are in flight. */
    private volatile int carried;

    private final Set<Call> inFlight = new LinkedHashSet<>();
    private boolean scriptSent;
    private boolean flushDue;

    /** If it is {@code clustered}, one call can reach only one slot. */
    Pipeline(Connection connection, boolean clustered, Script script, Pulse pulse, Traffic traffic) {
        this.connection = connection;
        this.clustered = clustered;
        this.script = script;
        this.traffic = traffic;
        this.pulse = pulse;
        this.loop = pulse.loop();
        this.vitals = new Vitals(connection, pulse, pace);
        pulse.add(onBeat);
    }

    /** Sends the probe, if there is one, and measures the link. If the result fails, the pipeline is finished. */
    CompletableFuture<?> prove(List<Charge> probe) {
        // Twice, because the first call carries the script and the second only names it.
        CompletableFuture<?> written = probe.isEmpty()
                ? CompletableFuture.completedFuture(true)
                : submit(probe, Way.ALONE).thenCompose(first -> submit(probe, Way.ALONE));
        return written.handle((outcomes, failure) -> failure)
                .thenComposeAsync(
                        failure -> {
                            if (failure == null || (clustered && Redirect.explains(failure))) {
                                return vitals.measure();
                            }
                            breakOff(failure);
                            return CompletableFuture.failedFuture(failure);
                        },
                        loop);
    }

    /** The result fails if Redis does, or is late, or if too many are waiting already. */
    CompletableFuture<List<Outcome>> submit(List<Charge> charges, Way way) {
        int waiting = queued.incrementAndGet();
        if (waiting + carried > MAX_WAITING) {
            queued.decrementAndGet();
            return CompletableFuture.failedFuture(pulse.timeout());
        }
        Request request = new Request(charges, way, pulse.deadline());
        queue.add(request);
        if ((idle.get() && idle.compareAndSet(true, false)) || waiting == Pace.WORTH_A_CALL) {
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
    CompletableFuture<List<String>> run(Errand errand, Way way) {
        return pulse.by(
                pulse.deadline(),
                () -> CompletableFuture.completedFuture(errand)
                        .thenComposeAsync(each -> each.sendOver(connection, way), loop));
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
        closeBy = pulse.deadline();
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
            if (!room && pace.slowLink() && !flushDue) {
                flushDue = true;
                var unused = loop.schedule(this::flushWhenDue, Pace.GAP_NANOS, TimeUnit.NANOSECONDS);
            }
        } while (!queue.isEmpty() && idle.compareAndSet(true, false));
    }

    private void flushWhenDue() {
        flushDue = false;
        flush();
    }

    private boolean hasRoom() {
        return pace.allows(inFlight.size(), queued.get());
    }

    private void sendBatch() {
        List<Request> batch = new ArrayList<>();
        Request next;
        for (int charges = 0; charges < MAX_CHARGES_PER_CALL && (next = queue.poll()) != null; ) {
            batch.add(next);
            charges += next.charges.size();
        }
        queued.addAndGet(-batch.size());
        if (clustered && batch.size() > 1) {
            Map<Object, List<Request>> calls = new LinkedHashMap<>();
            for (Request request : batch) {
                Object company = request.way == Way.SHARED ? request.slot() : request;
                calls.computeIfAbsent(company, any -> new ArrayList<>()).add(request);
            }
            calls.values().forEach(this::send);
        } else if (!batch.isEmpty()) {
            send(batch);
        }
    }

    private void send(List<Request> requests) {
        Call call = new Call(requests);
        inFlight.add(call);
        carry(requests.size());
        traffic.sent(requests.size());
        call.send(!scriptSent);
        scriptSent = true;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the connection's thread writes it.
    private void carry(int more) {
        carried += more;
    }

    private void onBeat() {
        long now = pulse.now();
        for (Request late; (late = queue.peek()) != null && late.deadline <= now; ) {
            queue.poll();
            queued.decrementAndGet();
            late.answer.completeExceptionally(pulse.timeout());
        }
        boolean timedOut = false;
        for (Call call : List.copyOf(inFlight)) {
            if (call.expire(now)) {
                inFlight.remove(call);
                carry(-call.requests.size());
                timedOut = true;
            }
        }
        if (timedOut) {
            vitals.timedOut();
        }
        boolean drained = inFlight.isEmpty() && queue.isEmpty();
        if (!connection.isOpen() || closeBy <= now || (drained && closeBy != Long.MAX_VALUE)) {
            breakOff(new RedisConnectionException("The connection was closed"));
        } else if (vitals.dead()) {
            breakOff(pulse.timeout());
        } else if (drained && !timedOut) {
            vitals.idle();
        } else if (timedOut) {
            flush();
        }
    }

    private void breakOff(Throwable cause) {
        if (broken != null) {
            return;
        }
        broken = Trouble.describe(cause);
        pulse.remove(onBeat);
        List<Call> lost = List.copyOf(inFlight);
        inFlight.clear();
        lost.forEach(call -> call.fail(cause));
        connection.close();
        ended.complete(cause);
        flush();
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

        /** Its own, so that the time that its requests spent in a long queue is not held against Redis. */
        private final long deadline = pulse.deadline();

        private long sentAt;

        Call(List<Request> requests) {
            this.requests = requests;
        }

        void send(boolean withSource) {
            try {
                Script.Input input = script.encode(requests);
                sentAt = System.nanoTime();
                pace.sent(sentAt);
                var commands = connection.next(requests.get(0).way);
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
                vitals.answered(sentAt);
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
                breakOff(cause);
            }
            fail(cause);
        }

        /** Fails the requests that are late, and tells whether the call is. */
        boolean expire(long now) {
            for (Request request : requests) {
                if (request.deadline <= now) {
                    request.answer.completeExceptionally(pulse.timeout());
                }
            }
            return deadline <= now;
        }

        void fail(Throwable cause) {
            requests.forEach(request -> request.answer.completeExceptionally(cause));
        }
    }
}
