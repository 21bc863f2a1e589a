package dev.ratelimit.benchmarks.contenders;

import java.net.URI;
import java.util.List;
import java.util.Set;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.UnifiedJedis;

/** The same script as {@link LuaBuckets}, on a pool of Jedis connections. Each caller reads its own reply. */
final class JedisLuaBuckets implements Buckets {

    private static final String PERIOD_MILLIS = Long.toString(Setup.PERIOD.toMillis());
    private static final int CONNECTIONS = 256;

    private final UnifiedJedis redis;
    private final String digest;
    private final String prefix;

    JedisLuaBuckets(Setup setup) {
        URI url = URI.create(setup.storeUrl());
        HostAndPort address = new HostAndPort(url.getHost(), url.getPort());
        ConnectionPoolConfig pool = new ConnectionPoolConfig();
        pool.setMaxTotal(CONNECTIONS);
        pool.setMaxIdle(CONNECTIONS);
        pool.setJmxEnabled(false);
        redis = setup.cluster()
                ? RedisClusterClient.builder()
                        .nodes(Set.of(address))
                        .poolConfig(pool)
                        .build()
                : RedisClient.builder().hostAndPort(address).poolConfig(pool).build();
        digest = redis.scriptLoad(
                RedisScript.of(new ClassPathResource("token-bucket.lua")).getScriptAsString());
        prefix = setup.namespace() + ":";
    }

    @Override
    public long take(String key, long allowance) {
        return (Long) redis.evalsha(digest, List.of(prefix + key), List.of(Long.toString(allowance), PERIOD_MILLIS));
    }

    @Override
    public void close() {
        redis.close();
    }
}
