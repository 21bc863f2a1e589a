package dev.ratelimit.web.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.ratelimit.Decision;
import dev.ratelimit.aop.ConsumerThread;
import dev.ratelimit.client.OutgoingCallRefusedException;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.PauseCheck;
import dev.ratelimit.engine.PermitRequest;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Waits on the calling thread, so every result is complete when it is returned.
 *
 * @param sleepers bounds the threads that sleep through a hold, as the engine bounds those that wait for a turn
 */
public record BlockingWaiter(Engine engine, Semaphore sleepers) implements Waiter {

    /** Asks for a turn until it has one, or throws. A message's consumer waits out every refusal. */
    public Pacer.Turn awaitTurn(Supplier<CompletableFuture<Pacer.Turn>> ask) throws IOException {
        while (true) {
            try {
                return ask.get().join();
            } catch (CompletionException failed) {
                if (failed.getCause() instanceof IOException interrupted) {
                    throw interrupted;
                }
                if (!(failed.getCause() instanceof OutgoingCallRefusedException refused
                        && ConsumerThread.waitsOut(refused.getDecision()))) {
                    throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
                }
            }
        }
    }

    @Override
    public <T> CompletableFuture<T> await(CompletableFuture<T> storeAnswer) {
        return completedFuture(storeAnswer.join());
    }

    @Override
    public CompletableFuture<Decision> acquire(List<PermitRequest> requests, long maxWait, @Nullable PauseCheck pause) {
        return completedFuture(engine.acquireAll(requests, maxWait, pause));
    }

    @Override
    public CompletableFuture<Boolean> sleep(Duration time) {
        if (!sleepers.tryAcquire()) {
            return completedFuture(false);
        }
        try {
            TimeUnit.NANOSECONDS.sleep(time.toNanos());
            return completedFuture(true);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return failedFuture(new InterruptedIOException("Interrupted while holding back"));
        } finally {
            sleepers.release();
        }
    }
}
