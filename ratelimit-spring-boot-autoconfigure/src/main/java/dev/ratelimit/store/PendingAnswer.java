package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Charges on their way to a shared store. It completes with the store's receipts, or with ones that say it has not answered. */
public class PendingAnswer extends CompletableFuture<List<Receipt>> {

    public final List<Charge> charges;

    /** When it stops waiting, by the {@link DeadlineTimer}. */
    public long deadline;

    private boolean sent;
    private boolean answered;
    private @Nullable Throwable failure;

    /** Once it has stopped waiting: the store's receipts, or none if the store did nothing and never will. */
    private @Nullable CompletableFuture<List<Receipt>> late;

    public PendingAnswer(List<Charge> charges, long deadline) {
        this.charges = charges;
        this.deadline = deadline;
    }

    /** The answer when there is no server to send the charges to. */
    public static CompletableFuture<List<Receipt>> notSent(List<Charge> charges) {
        return completedFuture(unanswered(charges, completedFuture(List.of())));
    }

    private static List<Receipt> unanswered(List<Charge> charges, CompletableFuture<List<Receipt>> late) {
        return IntStream.range(0, charges.size())
                .mapToObj(i -> Receipt.unanswered(
                        charges.get(i),
                        late.thenApply(receipts -> receipts.stream().skip(i).findFirst())))
                .toList();
    }

    /** Why it has stopped waiting; null if it has not, or the store answered in time. */
    public synchronized @Nullable Throwable failure() {
        return failure;
    }

    /** False if it has stopped waiting, and so must not be sent. */
    public synchronized boolean markSent() {
        sent = late == null;
        return sent;
    }

    /** The store has done nothing with it. Tells whether it is still waiting. */
    public boolean markNotRun() {
        CompletableFuture<List<Receipt>> awaited;
        synchronized (this) {
            sent = false;
            awaited = late;
        }
        if (awaited != null) {
            awaited.complete(List.of());
        }
        return awaited == null;
    }

    /** Stops waiting, unless it has its answer. */
    public void fail(Throwable cause) {
        CompletableFuture<List<Receipt>> awaited;
        synchronized (this) {
            if (answered || late != null) {
                return;
            }
            failure = cause;
            awaited = sent ? new CompletableFuture<>() : completedFuture(List.of());
            late = awaited;
        }
        finish(unanswered(charges, awaited));
    }

    public void answer(List<Receipt> receipts) {
        CompletableFuture<List<Receipt>> awaited;
        synchronized (this) {
            answered = true;
            awaited = late;
        }
        if (awaited == null) {
            finish(receipts);
        } else {
            awaited.complete(receipts);
        }
    }

    protected void finish(List<Receipt> receipts) {
        complete(receipts);
    }
}
