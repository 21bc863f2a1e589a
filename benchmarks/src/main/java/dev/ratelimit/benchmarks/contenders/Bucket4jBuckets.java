package dev.ratelimit.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.bucket4j.Bandwidth;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.ConsumptionProbe;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.distributed.proxy.optimization.DelayParameters;
import io.github.bucket4j.distributed.proxy.optimization.Optimization;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/** Bucket4j. Each key keeps its bucket object, because batching and delayed sync work only within one. */
final class Bucket4jBuckets implements Buckets {

    private final Map<String, Bucket> buckets = new ConcurrentHashMap<>();
    private final BiFunction<String, Bandwidth, Bucket> newBucket;
    private final Runnable onClose;

    private Bucket4jBuckets(BiFunction<String, Bandwidth, Bucket> newBucket, Runnable onClose) {
        this.newBucket = newBucket;
        this.onClose = onClose;
    }

    static Buckets local() {
        return new Bucket4jBuckets(
                (key, limit) -> Bucket.builder().addLimit(limit).build(), () -> {});
    }

    static Buckets plain(Setup setup) {
        return overLettuce(setup, Optimization.NONE_OPTIMIZED);
    }

    static Buckets batching(Setup setup) {
        return overLettuce(setup, Optimizations.batching());
    }

    /** It may stay out of step for 5% of the allowance, which is the error our leases allow, or for five seconds. */
    static Buckets delayed(Setup setup) {
        return overLettuce(
                setup, Optimizations.delaying(new DelayParameters(setup.allowance() / 20, Duration.ofSeconds(5))));
    }

    private static Buckets overLettuce(Setup setup, Optimization optimization) {
        RedisClient client = RedisClient.create(setup.redisUrl());
        ProxyManager<byte[]> proxies = Bucket4jLettuce.casBasedBuilder(client)
                .expirationAfterWrite(ExpirationAfterWriteStrategy.fixedTimeToLive(Setup.PERIOD))
                .build();
        return new Bucket4jBuckets(
                (key, limit) -> proxies.builder()
                        .withOptimization(optimization)
                        .build(
                                (setup.namespace() + ":" + key).getBytes(UTF_8),
                                () -> BucketConfiguration.builder()
                                        .addLimit(limit)
                                        .build()),
                client::close);
    }

    @Override
    public long take(String key, long allowance) {
        Bucket bucket = buckets.get(key);
        if (bucket == null) {
            Bandwidth limit = Bandwidth.builder()
                    .capacity(allowance)
                    .refillGreedy(allowance, Setup.PERIOD)
                    .build();
            bucket = buckets.computeIfAbsent(key, absent -> newBucket.apply(key, limit));
        }
        ConsumptionProbe probe = bucket.tryConsumeAndReturnRemaining(1);
        return probe.isConsumed() ? probe.getRemainingTokens() : REFUSED;
    }

    @Override
    public void close() {
        onClose.run();
    }
}
