package dev.ratelimit.support;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.Sharing;
import dev.ratelimit.store.Key;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.store.redis.RedisTarget;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Stores and limits for tests. */
public final class Stores {

    private static final AtomicInteger NAMES = new AtomicInteger();

    private Stores() {}

    /** Follows the test's clock, under a prefix of its own. Falling back fails the test. */
    public static RedisStore redis(String url, Ticker clock) {
        return redis(url, UUID.randomUUID().toString(), clock, true);
    }

    public static RedisStore redis(String url, String prefix, Ticker clock, boolean ownClock) {
        Store never = charges -> CompletableFuture.failedFuture(new AssertionError("Redis did not decide " + charges));
        RedisTarget target = new RedisTarget(List.of(RedisURI.create(url)), SslOptions.create());
        return RedisStore.connect(target, prefix, Duration.ofSeconds(20), never, clock, ownClock);
    }

    public static String freshName() {
        return "policy" + NAMES.incrementAndGet();
    }

    public static Limit limit(Algorithm algorithm, String rate) {
        return limit(freshName(), algorithm, rate, Sharing.DEFAULT);
    }

    public static Limit limit(String policy, Algorithm algorithm, String rate, Sharing sharing) {
        Rate parsed = Rate.parseAll(rate).get(0);
        return Limit.of(policy, algorithm, parsed, parsed.count(), ZoneOffset.UTC, sharing);
    }

    public static Sharing leased() {
        return new Sharing(OnFailure.LOCAL, Consistency.LEASED, 1);
    }

    public static Sharing sharded(int shards) {
        return new Sharing(OnFailure.LOCAL, Consistency.EXACT, shards);
    }

    public static Key key(String text) {
        return Key.of('t', text);
    }
}
