package dev.ratelimit.support;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.CounterState;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.redis.CallCounts;
import dev.ratelimit.store.redis.RedisStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Redis with nothing in front of it, and nothing to stand in for it. */
public final class DirectStore implements SharedStore.Listener, AutoCloseable {

    private final RedisStore redis;
    private final boolean mayBeUnanswered;

    /** With {@code mayBeUnanswered}, what Redis does not decide is refused as degraded. Without, it fails the test. */
    public DirectStore(RedisStore redis, boolean mayBeUnanswered) {
        this.redis = redis;
        this.mayBeUnanswered = mayBeUnanswered;
    }

    public RedisStore redis() {
        return redis;
    }

    public CallCounts callCounts() {
        return redis.callCounts();
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        return redis.apply(charges, this);
    }

    @Override
    public void onReading(Charge charge, CounterState reading) {}

    @Override
    public CompletableFuture<Void> onUnanswered(List<? extends Charge> charges, CompletableFuture<List<Charge>> late) {
        charges.forEach(charge -> charge.refuse(0, 1, 0, Charge.Source.NONE));
        return mayBeUnanswered
                ? DONE
                : CompletableFuture.failedFuture(new AssertionError("Redis did not decide: " + redis.status()));
    }

    @Override
    public void close() {
        redis.close();
    }
}
