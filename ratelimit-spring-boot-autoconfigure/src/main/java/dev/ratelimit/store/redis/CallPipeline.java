package dev.ratelimit.store.redis;

import dev.ratelimit.store.DeadlineTimer;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * The calls in flight on one connection, whose replies come in order. Any thread may write and any may read, one of
 * each at a time. A caller that waits anyway reads for itself, which saves handing over to another thread and back;
 * replies that nobody waits for are read by the thread in {@link #serve}.
 *
 * <p>After its first real failure it is finished.
 */
final class CallPipeline implements Commands {

    /** Redis is unusable once it has given no timely answer for this many deadlines. */
    private static final int DEADLINES_UNTIL_DEAD = 3;

    private static final long NEVER = Long.MAX_VALUE;

    private final Connection connection;
    private final DeadlineTimer timer;
    private final FlushPolicy flushPolicy;
    private final Runnable onRoom;

    private final ReentrantLock writing = new ReentrantLock();
    private final AtomicBoolean reading = new AtomicBoolean();
    private final Queue<Call> inFlight = new ConcurrentLinkedQueue<>();
    private final AtomicInteger calls = new AtomicInteger();
    private final AtomicInteger bytes = new AtomicInteger();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    private volatile @Nullable Thread server;
    private final AtomicBoolean serverWoken = new AtomicBoolean();

    /** The deadline of the first call that has been late since the last timely answer. */
    private volatile long lateSince = NEVER;

    /** The time in which a reply was there and no thread came to read it, which is not held against Redis. */
    private volatile long excused;

    private volatile long replies;
    private long repliesAtLastTick;
    private long lastTickAt;

    /** {@code onRoom} is told when more could be written. */
    CallPipeline(Connection connection, DeadlineTimer timer, FlushPolicy flushPolicy, Runnable onRoom) {
        this.connection = connection;
        this.timer = timer;
        this.flushPolicy = flushPolicy;
        this.onRoom = onRoom;
        this.lastTickAt = timer.now();
    }

    /** A time on the {@link DeadlineTimer}, by this connection's clock. */
    long local(long time) {
        return time - excused;
    }

    int calls() {
        return calls.get();
    }

    /** How many more bytes can be written without blocking. */
    int room() {
        return connection.writableBytes() - bytes.get();
    }

    boolean isLate() {
        return lateSince != NEVER;
    }

    boolean hasReader() {
        return reading.get();
    }

    /** What finished it, or null while it works. */
    @Nullable
    Throwable failure() {
        return failure.get();
    }

    /** Takes the turn to write, which {@link #endWriting} gives up. */
    boolean tryWriting() {
        return writing.tryLock();
    }

    @Override
    public @Nullable Object call(int slot, CommandArguments command) {
        Call.Command call = new Call.Command(command, false);
        send(call);
        return call.await();
    }

    void send(Call.Command call) {
        writing.lock();
        try {
            Optional.ofNullable(failure()).ifPresentOrElse(call::abandon, () -> write(call, call.words));
        } finally {
            endWriting();
        }
        wakeServer();
    }

    void write(Call call, CommandArguments command) {
        call.deadline = local(timer.deadline());
        call.sentAt = System.nanoTime();

        flushPolicy.sent(call.sentAt);
        calls.incrementAndGet();
        bytes.addAndGet(call.bytes);
        inFlight.add(call);
        try {
            if (call.asking) {
                connection.write(Connection.command(Protocol.Command.ASKING));
            }
            connection.write(command);
        } catch (RuntimeException broken) {
            fail(broken);
        }
    }

    void endWriting() {
        try {
            connection.flush();
        } catch (RuntimeException broken) {
            fail(broken);
        } finally {
            writing.unlock();
        }
        if (failure() != null) {
            wakeServer();
        }
    }

    /** Reads one reply, or waits until it gives up. False if there is none to read, or another thread is reading. */
    boolean readOne(BooleanSupplier givesUp) {
        if (inFlight.isEmpty() || failure() != null || !reading.compareAndSet(false, true)) {
            return false;
        }
        Runnable rest = null;
        try {
            Call call = inFlight.peek();

            if (call != null && connection.awaitReply(givesUp)) {
                rest = read(call);
            }
        } catch (RuntimeException | Error broken) {
            fail(broken);
        } finally {
            reading.set(false);
        }
        findReader();
        if (rest != null) {
            rest.run();
        }
        return true;
    }

    private @Nullable Runnable read(Call call) {
        Object reply = connection.read();
        if (call.asking) {
            call.asking = false;
            return null;
        }
        long now = System.nanoTime();
        inFlight.poll();
        bytes.addAndGet(-call.bytes);
        calls.decrementAndGet();
        countReply();
        if (call.deadline > local(timer.now())) {
            lateSince = NEVER;
            flushPolicy.answered(call.sentAt, now);
        }
        try {
            if (!(reply instanceof JedisDataException)) {
                // Redis works on the next call while this one's callers wake.
                onRoom.run();
            }
            return call.receive(reply, now - call.sentAt);
        } catch (RuntimeException | Error failure) {
            // It has left the queue, so nothing else would end its callers' wait.
            call.abandon(failure);
            throw failure;
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the thread that reads writes it.
    private void countReply() {
        replies++;
    }

    /** Sees to it that somebody reads the next reply. */
    void findReader() {
        Call next = reading.get() ? null : inFlight.peek();
        Thread waiter = next == null ? null : next.waiter();
        if (waiter != null) {
            LockSupport.unpark(waiter);
        } else if (next != null) {
            wakeServer();
        }
    }

    void wakeServer() {
        Thread thread = server;
        if (thread != null && !serverWoken.get() && serverWoken.compareAndSet(false, true)) {
            LockSupport.unpark(thread);
        }
    }

    /** Writes and reads for those who cannot wait, until the connection is finished. Returns the unanswered calls. */
    List<Call> serve() {
        server = Thread.currentThread();
        while (failure() == null) {
            serverWoken.set(false);
            onRoom.run();
            Call next = inFlight.peek();
            if (next != null && next.waiter() != null) {
                findReader();
                parkServer();
            } else if (!readOne(() -> false)) {
                parkServer();
            }
        }
        return drain();
    }

    private void parkServer() {
        if (!serverWoken.get() && failure() == null) {
            LockSupport.park(this);
        }
    }

    /** The socket is closed, so whoever is reading or writing stops at once. */
    private List<Call> drain() {
        while (!reading.compareAndSet(false, true)) {
            LockSupport.parkNanos(100_000);
        }
        writing.lock();
        try {
            List<Call> unanswered = List.copyOf(inFlight);
            inFlight.clear();
            return unanswered;
        } finally {
            writing.unlock();
        }
    }

    void fail(Throwable cause) {
        if (failure.compareAndSet(null, cause)) {
            connection.close();
            Optional.ofNullable(server).ifPresent(LockSupport::unpark);
        }
    }

    /** Fails whatever is late, and the connection if Redis has been for too long. Returns the time on its clock. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the timer's thread writes it.
    long onTick() {
        long tickedAt = timer.now();
        if (replies == repliesAtLastTick && calls() > 0 && connection.hasReply()) {
            excused += tickedAt - lastTickAt;
        }
        repliesAtLastTick = replies;
        lastTickAt = tickedAt;
        long now = local(tickedAt);
        for (Call call : inFlight) {
            if (call.deadline <= now && !isLate()) {
                lateSince = call.deadline;
            }
            call.expire(now, timer.timeout());
        }
        long late = lateSince;
        if (timer.isPast(NEVER) || (late != NEVER && now - late >= (DEADLINES_UNTIL_DEAD - 1) * timer.allowed())) {
            fail(timer.timeout());
        }
        findReader();
        return now;
    }
}
