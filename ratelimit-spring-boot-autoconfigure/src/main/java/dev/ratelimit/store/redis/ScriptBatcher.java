package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.DeadlineTimer;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisNoScriptException;

/**
 * Carries decisions over one connection, many to a call. A decision that finds the connection idle leaves at once;
 * those that arrive meanwhile leave together in the next call.
 */
final class ScriptBatcher {

    private static final int MAX_CHARGES_PER_CALL = 256;

    /** Waiting decisions take at most about a fifth of the heap. */
    static final long MAX_WAITING = Math.min(1_000_000, Runtime.getRuntime().maxMemory() / 2_048);

    /** The most deadlines that a decision which holds no thread waits behind others that Redis is answering. */
    private static final int MOST_DEADLINES_IN_QUEUE = 20;

    /** A call with more decisions keeps its reply in Redis, which then costs each of them little. */
    private static final int MOST_UNRECORDED = 3;

    private final CallPipeline pipeline;
    private final RedisParts parts;
    private final DeadlineTimer timer;
    private final Journal journal;
    private final NodeClient node;
    private final FlushPolicy flushPolicy = new FlushPolicy();

    private final Deque<PendingDecision> queue = new ConcurrentLinkedDeque<>();
    private final AtomicInteger queued = new AtomicInteger();

    private final AtomicBoolean flushDue = new AtomicBoolean();

    private final Set<LuaScript> scriptsSent = ConcurrentHashMap.newKeySet();
    private volatile Journal.@Nullable Entry lastAnswered;
    private volatile long fullCallAnsweredAt = Long.MIN_VALUE / 2;

    ScriptBatcher(Connection connection, RedisParts parts, NodeClient node) {
        this.parts = parts;
        this.timer = parts.connector().timer();
        this.journal = new Journal(parts.names());
        this.node = node;
        this.pipeline = new CallPipeline(connection, timer, flushPolicy, this::flush);
    }

    CallPipeline pipeline() {
        return pipeline;
    }

    int queued() {
        return queued.get();
    }

    boolean slowLink() {
        return flushPolicy.slowLink();
    }

    Journal.@Nullable Entry lastAnswered() {
        return lastAnswered;
    }

    /** Returns at once, and never touches the socket. */
    void submit(PendingDecision decision) {
        if (!enqueue(decision)) {
            return;
        }
        if (!pipeline.hasReader()) {
            pipeline.wakeServer();
        } else if (hasRoom()) {
            flushLater(0);
        } else if (flushPolicy.slowLink()) {
            flushLater(FlushPolicy.GAP_NANOS);
        }
    }

    /** Returns when the decision is done. Meanwhile the thread writes and reads, for others too, if nobody else is. */
    void submitAndWait(PendingDecision decision) {
        decision.waiter = Thread.currentThread();
        if (!enqueue(decision)) {
            return;
        }

        boolean interrupted = false;
        flush();
        BooleanSupplier done = decision::isDone;
        while (!decision.isDone()) {
            if (!pipeline.readOne(done)) {
                LockSupport.park(this);
                interrupted |= Thread.interrupted();
            }
        }
        pipeline.findReader();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean enqueue(PendingDecision decision) {
        if (queued.incrementAndGet() > MAX_WAITING) {
            queued.decrementAndGet();
            parts.stalls().increment();
            decision.fail(timer.timeout());
            return false;
        }
        decision.deadline = pipeline.local(decision.deadline);
        decision.keys = parts.script().keysOf(decision.charges);
        queue.add(decision);
        Throwable failure = pipeline.failure();
        // Only its own: failing the others here would run their next steps under this caller's locks.
        if (failure != null && queue.remove(decision)) {
            queued.decrementAndGet();
            decision.fail(failure);
        }
        return failure == null;
    }

    private boolean hasRoom() {
        int calls = pipeline.calls();
        // Whatever is sent to a Redis that is late would only have to be undone.
        return calls == 0
                || (flushPolicy.allows(calls, queued.get())
                        && pipeline.room() > 4 * Script.MAX_BYTES_PER_CHARGE + Script.MAX_SOURCE_BYTES
                        && !pipeline.isLate());
    }

    private void flush() {
        while (!queue.isEmpty() && hasRoom() && pipeline.failure() == null && pipeline.tryWriting()) {
            try {
                if (hasRoom() && pipeline.failure() == null) {
                    writeBatch();
                }
            } finally {
                pipeline.endWriting();
            }
        }
        if (flushPolicy.slowLink() && !queue.isEmpty() && !pipeline.isLate()) {
            flushLater(FlushPolicy.GAP_NANOS);
        }
    }

    private void flushLater(long nanos) {
        if (!flushDue.get() && flushDue.compareAndSet(false, true)) {
            timer.schedule(
                    () -> {
                        flushDue.set(false);
                        flush();
                        pipeline.findReader();
                    },
                    nanos);
        }
    }

    private void writeBatch() {
        int most = Math.max(
                1,
                Math.min(
                        MAX_CHARGES_PER_CALL,
                        (pipeline.room() - Script.MAX_SOURCE_BYTES) / Script.MAX_BYTES_PER_CHARGE));
        List<PendingDecision> batch = new ArrayList<>();

        int polled = 0;
        PendingDecision next;
        for (int charges = 0; charges < most && (next = queue.poll()) != null; polled++) {
            if (next.markSent()) {
                batch.add(next);
                charges += next.charges.size();
            }
        }
        boolean backlogged = queued.addAndGet(-polled) >= MAX_CHARGES_PER_CALL;
        if (batch.size() > 1 && batch.get(0).routing != RoutingMode.ANY) {
            // A cluster gets a call for each slot, and they all leave in one write.
            Map<Object, List<PendingDecision>> calls = new LinkedHashMap<>();
            for (PendingDecision each : batch) {
                Object company = each.routing.isAlone() ? each : each.slot();
                calls.computeIfAbsent(company, any -> new ArrayList<>()).add(each);
            }
            calls.values().forEach(decisions -> write(decisions, backlogged));
        } else if (!batch.isEmpty()) {
            write(batch, backlogged);
        }
    }

    private void write(List<PendingDecision> decisions, boolean backlogged) {
        PendingDecision first = decisions.get(0);
        Journal.Entry entry = first.routing.isAlone()
                ? null
                : journal.open(
                        first.routing == RoutingMode.SAME_SLOT ? first.slot() : node.homeSlot(),
                        mayGoUnrecorded(decisions));
        try {
            Script.Run run = parts.script().encode(decisions, entry, node.epoch());
            CommandArguments command = run.command(scriptsSent);
            parts.callCounts().sent(decisions.size());
            pipeline.write(new Batch(decisions, run, entry, backlogged), command);
        } catch (RuntimeException | Error failure) {
            notRun(decisions, failure);
        }
    }

    private boolean mayGoUnrecorded(List<PendingDecision> decisions) {
        boolean harmless = decisions.size() <= MOST_UNRECORDED && node.showsRestarts();
        for (int i = 0; harmless && i < decisions.size(); i++) {
            for (Charge charge : decisions.get(i).charges) {
                harmless &= charge.mayCountTwice();
            }
        }
        return harmless;
    }

    private static void notRun(List<PendingDecision> decisions, Throwable cause) {
        for (PendingDecision decision : decisions) {
            decision.markNotRun();
            decision.fail(cause);
        }
    }

    /** Fails the decisions that have waited too long. */
    void onTick() {
        long now = pipeline.onTick();
        // In a burst, the wait is this instance's own doing, and deciding without Redis would only be less exact.
        long grace = now - fullCallAnsweredAt < timer.allowed() ? MOST_DEADLINES_IN_QUEUE * timer.allowed() : 0;
        for (Iterator<PendingDecision> waiting = queue.iterator(); waiting.hasNext(); ) {
            PendingDecision decision = waiting.next();
            if (decision.deadline > now) {
                break;
            }
            if (!decision.isDone() && (decision.waiter != null || decision.deadline + grace <= now)) {
                parts.stalls().increment();
                decision.fail(timer.timeout());
            }
        }
        Throwable failure = pipeline.failure();
        if (failure != null) {
            failQueued(failure);
        }
        flush();
    }

    void failQueued(Throwable cause) {
        for (PendingDecision decision; (decision = queue.poll()) != null; ) {
            queued.decrementAndGet();
            decision.fail(cause);
        }
    }

    /** One run of the script. */
    final class Batch extends Call {

        final Journal.@Nullable Entry entry;
        private final List<PendingDecision> decisions;
        private final Script.Run run;
        private final boolean backlogged;

        Batch(List<PendingDecision> decisions, Script.Run run, Journal.@Nullable Entry entry, boolean backlogged) {
            this.decisions = decisions;
            this.run = run;
            this.entry = entry;
            this.backlogged = backlogged;
            this.bytes = run.bytes();
            this.asking = decisions.get(0).routing == RoutingMode.ASKING;
        }

        @Override
        @Nullable
        Thread waiter() {
            for (PendingDecision decision : decisions) {
                if (decision.waiter != null && !decision.isDone()) {
                    return decision.waiter;
                }
            }
            return null;
        }

        @Override
        Runnable receive(@Nullable Object reply, long roundTripNanos) {
            if (entry != null) {
                journal.close(entry);
            }
            if (!(reply instanceof byte[] readings)) {
                return onError(
                        reply instanceof Throwable error
                                ? error
                                : new JedisException("The script's reply is not a string"));
            }
            if (entry != null && entry.isRecorded()) {
                lastAnswered = entry;
            }
            if (backlogged) {
                fullCallAnsweredAt = pipeline.local(timer.now());
            }
            parts.clock().check(Script.timeOf(readings), roundTripNanos);
            return answer(readings);
        }

        Runnable answer(byte[] readings) {
            List<List<Receipt>> receipts = run.decode(readings);
            return () -> {
                for (int i = 0; i < receipts.size(); i++) {
                    decisions.get(i).answer(receipts.get(i));
                }
            };
        }

        private Runnable onError(Throwable error) {
            if (error instanceof JedisNoScriptException) {
                scriptsSent.clear();
                return this::sendAgain;
            }
            if (decisions.get(0).routing == RoutingMode.ANY || !Redirect.explains(error)) {
                pipeline.fail(error);
            }
            return () -> {
                notRun(error);
                flush();
                pipeline.findReader();
            };
        }

        /** Nothing was charged, so this is no replay. */
        private void sendAgain() {
            for (int i = decisions.size() - 1; i >= 0; i--) {
                if (decisions.get(i).markNotRun()) {
                    queued.incrementAndGet();
                    queue.addFirst(decisions.get(i));
                }
            }
            Optional.ofNullable(pipeline.failure())
                    .ifPresentOrElse(ScriptBatcher.this::failQueued, ScriptBatcher.this::flush);
            pipeline.findReader();
        }

        void notRun(Throwable cause) {
            ScriptBatcher.notRun(decisions, cause);
        }

        @Override
        void abandon(Throwable cause) {
            decisions.forEach(decision -> decision.fail(cause));
        }

        @Override
        void expire(long now, Throwable timeout) {
            for (PendingDecision decision : decisions) {
                // One that waited out a burst in the queue has its call's own time.
                boolean waitedInBurst = decision.waiter == null && now - fullCallAnsweredAt < timer.allowed();
                if ((waitedInBurst ? deadline : decision.deadline) <= now && !decision.isDone()) {
                    parts.stalls().increment();
                    decision.fail(timeout);
                }
            }
        }
    }
}
