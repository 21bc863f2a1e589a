package dev.ratelimit.store.jdbc;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.DeadlineTimer;
import dev.ratelimit.store.OutageLog;
import dev.ratelimit.store.PendingAnswer;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.ThreadScheduler;
import dev.ratelimit.store.Warning;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;

/**
 * The one thread that talks to the database, so that no caller's transaction is ever joined. Decisions that arrive while it
 * is busy share its next transaction. Other work takes turns with them.
 */
final class Worker {

    private static final Log log = LogFactory.getLog(JdbcStore.class);

    private static final int MOST_CHARGES = 256;
    private static final int MOST_WAITING = 50_000;
    private static final int MOST_ATTEMPTS = 10;
    private static final long UPKEEP_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long RECONNECT_NANOS = Duration.ofMillis(250).toNanos();
    private static final Duration LONGEST_START = Duration.ofSeconds(30);
    private static final long IDLE = Long.MAX_VALUE;

    private record Task<T>(Function<Transaction, T> work, CompletableFuture<T> result) {}

    final Upkeep upkeep;
    final Warning slow;
    private final DataSource source;
    private final JdbcStore.Options options;
    private final DatabaseClock clock;
    private final DeadlineTimer timer;
    private final Thread thread = ThreadScheduler.threads("jdbc").newThread(this::run);
    private final String instance = UUID.randomUUID().toString();
    private final AtomicLong order = new AtomicLong();
    private final BlockingQueue<PendingAnswer> decisions = new LinkedBlockingQueue<>(MOST_WAITING);
    private final BlockingQueue<Task<?>> tasks = new LinkedBlockingQueue<>(MOST_WAITING);
    private final OutageLog outages = new OutageLog(JdbcStore.class);
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();

    /** The batch that is running, or of which nobody knows whether it has committed. */
    private volatile @Nullable Batch unanswered;

    /** When the running transaction is late, by the timer. */
    private volatile long lateAt = IDLE;

    private volatile StoreStatus status = new StoreStatus("jdbc", null, "Not connected yet", Instant.now());
    private volatile boolean closed;
    private final AtomicLong breaks = new AtomicLong();

    Worker(DataSource source, JdbcStore.Options options, DatabaseClock clock) {
        this.source = source;
        this.options = options;
        this.clock = clock;
        this.upkeep = new Upkeep(instance, clock, options.historyMonths());
        this.slow = new Warning(
                "database-slow",
                "The database took longer than " + options.deadline().toMillis()
                        + " ms, so some decisions followed their on-failure setting.");
        this.timer = new DeadlineTimer(
                Executors.newSingleThreadScheduledExecutor(ThreadScheduler.threads("jdbc-timer")), options.deadline());
    }

    /** Waits for the first attempt to connect. Returns why the database is unfit, or null if it works or is merely away. */
    @Nullable
    UnfitDatabaseException start() {
        timer.add(this::expire);
        thread.start();
        return started.completeOnTimeout(false, LONGEST_START.toSeconds(), TimeUnit.SECONDS)
                .handle((any, unfit) -> (UnfitDatabaseException) unfit)
                .join();
    }

    boolean isUsable() {
        return !closed && !status.degraded() && timer.now() < lateAt;
    }

    StoreStatus status() {
        return status;
    }

    long breaks() {
        return breaks.get();
    }

    CompletableFuture<List<Receipt>> decide(List<Charge> charges) {
        PendingAnswer decision = new PendingAnswer(charges, timer.deadline());
        if (!isUsable() || !decisions.offer(decision) || closed) {
            decision.fail(timer.timeout());
        } else {
            LockSupport.unpark(thread);
        }
        return decision;
    }

    /** The work runs in a transaction of its own, perhaps more than once. A result that has completed is not worked on. */
    <T> CompletableFuture<T> submit(Function<Transaction, T> work) {
        Task<T> task = new Task<>(work, new CompletableFuture<>());
        if (closed || status.degraded() || !tasks.offer(task)) {
            task.result.completeExceptionally(
                    new IllegalStateException(requireNonNullElse(status.failure(), "The database is busy")));
        } else {
            LockSupport.unpark(thread);
        }
        return task.result;
    }

    /** The same, for work that a decision waits for. */
    <T> CompletableFuture<T> submitInTime(Function<Transaction, T> work) {
        return submit(work).orTimeout(timer.allowed(), TimeUnit.NANOSECONDS);
    }

    /** Runs on each tick of the timer. */
    private void expire() {
        Batch batch = unanswered;
        for (PendingAnswer decision : batch == null ? List.<PendingAnswer>of() : batch.decisions()) {
            expire(decision);
        }
        for (PendingAnswer oldest; (oldest = decisions.peek()) != null && expire(oldest); ) {
            decisions.remove(oldest);
        }
    }

    private boolean expire(PendingAnswer decision) {
        if (!decision.isDone() && (status.degraded() || timer.isPast(decision.deadline))) {
            decision.fail(timer.timeout());
            if (!status.degraded() && !closed) {
                slow.raise(1);
            }
        }
        return decision.isDone();
    }

    private void run() {
        while (!closed) {
            try (Connection connection = source.getConnection();
                    Session session = new Session(connection)) {
                session.prepare(options);
                recover(session);
                report(session.address, null);
                started.complete(true);
                serve(session);
            } catch (SQLException | RuntimeException | Error failure) {
                if (failure instanceof UnfitDatabaseException unfit && started.completeExceptionally(unfit)) {
                    return;
                }
                if (!status.degraded()) {
                    log.debug("The rate limiter's connection to the database has failed", failure);
                }
                String reason = String.valueOf(NestedExceptionUtils.getMostSpecificCause(failure)
                                .getMessage())
                        .lines()
                        .findFirst()
                        .orElse("");
                breaks.incrementAndGet();
                report(status.address(), reason);
                started.complete(false);
                for (Task<?> task; (task = tasks.poll()) != null; ) {
                    task.result.completeExceptionally(failure);
                }
                LockSupport.parkNanos(RECONNECT_NANOS);
            }
        }
    }

    private void report(@Nullable String address, @Nullable String failure) {
        status = new StoreStatus(
                "jdbc", address, failure, (failure != null) == status.degraded() ? status.since() : Instant.now());
        outages.note(status);
    }

    /** Only a write proves that the database is usable. */
    private void recover(Session session) throws SQLException {
        Batch batch = unanswered;
        if (batch != null && transact(session, batch::hasCommitted)) {
            batch.answer();
        } else if (batch != null) {
            for (PendingAnswer decision : batch.decisions()) {
                decision.markNotRun();
                decision.fail(timer.timeout());
            }
        }
        unanswered = null;
        transact(session, upkeep::run);
        transact(session, new Batch(List.of(), instance, order)::record);
    }

    private void serve(Session session) throws SQLException {
        long upkeepAt = System.nanoTime() + UPKEEP_NANOS;
        while (!closed || !decisions.isEmpty()) {
            runBatch(session);
            Task<?> task = tasks.poll();
            if (task != null && !task.result.isDone()) {
                runTask(session, task);
            }
            if (System.nanoTime() - upkeepAt >= 0) {
                boolean behind = transact(session, upkeep::run);
                upkeepAt = System.nanoTime() + (behind ? 0 : UPKEEP_NANOS);
                outages.note(status);
            }
            if (decisions.isEmpty() && tasks.isEmpty() && !closed) {
                LockSupport.parkNanos(upkeepAt - System.nanoTime());
            }
        }
    }

    private void runBatch(Session session) throws SQLException {
        List<PendingAnswer> taken = new ArrayList<>();
        PendingAnswer next;
        for (int charges = 0; charges < MOST_CHARGES && (next = decisions.poll()) != null; ) {
            if (next.markSent()) {
                taken.add(next);
                charges += next.charges.size();
            }
        }
        if (!taken.isEmpty()) {
            Batch batch = new Batch(taken, instance, order);
            unanswered = batch;
            transact(session, batch::run).answer();
            unanswered = null;
        }
    }

    private <T> void runTask(Session session, Task<T> task) throws SQLException {
        try {
            task.result.complete(transact(session, task.work));
        } catch (SQLException | RuntimeException failure) {
            task.result.completeExceptionally(failure);
            throw failure;
        }
    }

    private <T> T transact(Session session, Function<Transaction, T> work) throws SQLException {
        lateAt = timer.deadline();
        try {
            for (int attempt = 1; ; attempt++) {
                try {
                    Transaction transaction = new Transaction(session, options.application(), clock);
                    T result = work.apply(transaction);
                    transaction.save();
                    session.commit();
                    return result;
                } catch (DuplicateKeyException | ConcurrencyFailureException conflict) {
                    if (attempt == MOST_ATTEMPTS) {
                        throw conflict;
                    }
                    session.rollBack();
                }
            }
        } finally {
            lateAt = IDLE;
        }
    }

    /** Lets what is waiting finish, if that is quick. */
    void close() {
        closed = true;
        LockSupport.unpark(thread);
        try {
            thread.join(options.deadline().toMillis() + 500);
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
        timer.stop();
    }
}
