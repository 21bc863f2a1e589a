package dev.ratelimit.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariDataSource;
import io.github.bucket4j.Bandwidth;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.ConsumptionProbe;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.jdbc.PrimaryKeyMapper;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.distributed.proxy.optimization.DelayParameters;
import io.github.bucket4j.distributed.proxy.optimization.Optimization;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.postgresql.Bucket4jPostgreSQL;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.springframework.jdbc.core.JdbcTemplate;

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
        RedisClient client = RedisClient.create(setup.storeUrl());
        ProxyManager<byte[]> proxies = Bucket4jLettuce.casBasedBuilder(client)
                .expirationAfterWrite(ExpirationAfterWriteStrategy.fixedTimeToLive(Setup.PERIOD))
                .build();
        return new Bucket4jBuckets(
                over(proxies, key -> (setup.namespace() + ":" + key).getBytes(UTF_8), optimization), client::close);
    }

    /** With its batching, in a table of its own. */
    static Buckets onPostgres(Setup setup, boolean advisoryLocks, int connections) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(setup.storeUrl());
        pool.setMaximumPoolSize(connections);
        String table = "bucket_" + UUID.randomUUID().toString().substring(24);
        new JdbcTemplate(pool).execute("CREATE TABLE " + table + " (id VARCHAR PRIMARY KEY, state BYTEA)");
        ProxyManager<String> proxies = advisoryLocks
                ? Bucket4jPostgreSQL.advisoryLockBasedBuilder(pool)
                        .primaryKeyMapper(PrimaryKeyMapper.STRING)
                        .table(table)
                        .build()
                : Bucket4jPostgreSQL.selectForUpdateBasedBuilder(pool)
                        .primaryKeyMapper(PrimaryKeyMapper.STRING)
                        .table(table)
                        .build();
        BiFunction<String, Bandwidth, Bucket> lazily = over(proxies, key -> key, Optimizations.batching());
        return new Bucket4jBuckets(
                lazily.andThen(bucket -> {
                    // A batch fails if it finds no row.
                    var unused = bucket.getAvailableTokens();
                    return bucket;
                }),
                pool::close);
    }

    private static <K> BiFunction<String, Bandwidth, Bucket> over(
            ProxyManager<K> proxies, Function<String, K> name, Optimization optimization) {
        return (key, limit) -> proxies.builder()
                .withOptimization(optimization)
                .build(
                        name.apply(key),
                        () -> BucketConfiguration.builder().addLimit(limit).build());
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
