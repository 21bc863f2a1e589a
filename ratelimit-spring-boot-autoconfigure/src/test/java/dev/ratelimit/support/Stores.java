package dev.ratelimit.support;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.store.redis.RedisTarget;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Stores and limits for tests. */
public final class Stores {

    private static final AtomicInteger NAMES = new AtomicInteger();

    private static final KeyStates STATES = new KeyStates(new TestClock());

    private Stores() {}

    /** A charge whose key has one state throughout the tests. */
    public static Charge charge(Action action, Limit limit, KeyDigest key, long amount) {
        return charge(STATES, action, limit, key, amount);
    }

    /** A charge by the instance that has these states. */
    public static Charge charge(KeyStates states, Action action, Limit limit, KeyDigest key, long amount) {
        return new Charge(action, limit, states.get(ClientKey.of(key)).limit(limit.name()), amount);
    }

    /** The store for an engine that must not close it. */
    public static SharedStore keptOpen(Store store) {
        return new SharedStore() {
            @Override
            public CompletableFuture<Void> apply(List<? extends Charge> charges) {
                return store.apply(charges);
            }

            @Override
            public StoreStatus status() {
                return new StoreStatus("redis", null, null, Instant.EPOCH);
            }

            @Override
            public void close() {}
        };
    }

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
        return limit(freshName(), algorithm, rate, DistributionOptions.DEFAULT);
    }

    public static Limit limit(String policy, Algorithm algorithm, String rate, DistributionOptions distribution) {
        Rate parsed = Rate.parseAll(rate).get(0);
        return Limit.of(policy, algorithm, parsed, parsed.count(), ZoneOffset.UTC, distribution);
    }

    public static DistributionOptions leased() {
        return new DistributionOptions(OnFailure.LOCAL, Consistency.LEASED, 1);
    }

    public static DistributionOptions sharded(int shards) {
        return new DistributionOptions(OnFailure.LOCAL, Consistency.EXACT, shards);
    }

    public static KeyDigest key(String text) {
        return KeyDigest.of('t', text);
    }
}
