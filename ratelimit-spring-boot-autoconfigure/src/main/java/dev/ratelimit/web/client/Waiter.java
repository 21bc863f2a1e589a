package dev.ratelimit.web.client;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.PauseCheck;
import dev.ratelimit.engine.PermitRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** How a call waits: on its thread, or without one. No result completes on a thread that talks to Redis. */
public interface Waiter {

    <T> CompletableFuture<T> await(CompletableFuture<T> storeAnswer);

    CompletableFuture<Decision> acquire(List<PermitRequest> requests, long maxWait, @Nullable PauseCheck pause);

    /** Completes with false, at once, if too many calls are sleeping already. */
    CompletableFuture<Boolean> sleep(Duration time);
}
