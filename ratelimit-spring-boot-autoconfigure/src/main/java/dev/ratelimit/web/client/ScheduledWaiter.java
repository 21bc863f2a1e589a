package dev.ratelimit.web.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.PauseCheck;
import dev.ratelimit.engine.PermitRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Waits for one call without holding a thread, until the call is abandoned. */
public final class ScheduledWaiter implements Waiter {

    private final Engine engine;
    private final Semaphore sleepers;
    private final Executor resumeOn;
    private final CompletableFuture<Boolean> abandoned = new CompletableFuture<>();

    /** {@code mayBlock} is whether asking for a turn may run the application's code. */
    public ScheduledWaiter(Engine engine, Semaphore sleepers, boolean mayBlock) {
        this.engine = engine;
        this.sleepers = sleepers;
        this.resumeOn = step -> (mayBlock ? Schedulers.boundedElastic() : Schedulers.parallel()).schedule(step);
    }

    @Override
    public <T> CompletableFuture<T> await(CompletableFuture<T> storeAnswer) {
        return storeAnswer.isDone() ? storeAnswer : storeAnswer.thenApplyAsync(answer -> answer, resumeOn);
    }

    @Override
    public CompletableFuture<Decision> acquire(List<PermitRequest> requests, long maxWait, @Nullable PauseCheck pause) {
        return untilAbandoned(engine.acquireAllAsync(requests, maxWait, pause));
    }

    @Override
    public CompletableFuture<Boolean> sleep(Duration time) {
        if (!sleepers.tryAcquire()) {
            return completedFuture(false);
        }
        CompletableFuture<Boolean> timer =
                new CompletableFuture<Boolean>().completeOnTimeout(true, time.toNanos(), TimeUnit.NANOSECONDS);
        return await(untilAbandoned(timer).whenComplete((slept, cancelled) -> sleepers.release()));
    }

    /** A turn is either used or given back, whichever of its coming and a cancellation is first. */
    public Mono<Pacer.Turn> claim(CompletableFuture<Pacer.Turn> turn) {
        AtomicBoolean claimed = new AtomicBoolean();
        return Mono.fromFuture(turn.copy())
                .doOnCancel(() -> {
                    if (!claimed.getAndSet(true)) {
                        abandoned.complete(true);
                        var unused = turn.thenAccept(late -> late.reservation().undo());
                    }
                })
                .filter(taken -> !claimed.getAndSet(true));
    }

    private <T> CompletableFuture<T> untilAbandoned(CompletableFuture<T> wait) {
        var unused = abandoned.thenRun(() -> wait.cancel(false));
        return wait;
    }
}
