package dev.ratelimit.benchmarks.contenders;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.redisson.Redisson;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Redisson's {@code RRateLimiter}, with each key's rate set only once. */
final class RedissonBuckets implements Buckets {

    private static final int CONNECTIONS = 64;

    private final Map<String, RRateLimiter> limiters = new ConcurrentHashMap<>();
    private final RedissonClient client;
    private final String prefix;

    RedissonBuckets(Setup setup) {
        Config config = new Config();
        config.useSingleServer()
                .setAddress(setup.storeUrl())
                .setConnectionPoolSize(CONNECTIONS)
                .setConnectionMinimumIdleSize(CONNECTIONS);
        client = Redisson.create(config);
        prefix = setup.namespace() + ":";
    }

    @Override
    public long take(String key, long allowance) {
        RRateLimiter limiter = limiters.get(key);
        if (limiter == null) {
            limiter = client.getRateLimiter(prefix + key);
            limiter.trySetRate(RateType.OVERALL, allowance, Setup.PERIOD, Setup.PERIOD);
            limiters.put(key, limiter);
        }
        // The true remainder would cost it a second call, which we spare it.
        return limiter.tryAcquire() ? allowance - 1 : REFUSED;
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
