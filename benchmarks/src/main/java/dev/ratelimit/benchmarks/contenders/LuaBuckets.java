package dev.ratelimit.benchmarks.contenders;

import io.lettuce.core.RedisURI;
import java.util.List;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** One {@code EVALSHA} for each limit, through {@code StringRedisTemplate} on Lettuce's shared connection. */
final class LuaBuckets implements Buckets {

    private static final String PERIOD_MILLIS = Long.toString(Setup.PERIOD.toMillis());

    private final RedisScript<Long> script;
    private final LettuceConnectionFactory connections;
    private final StringRedisTemplate redis;
    private final String prefix;

    LuaBuckets(Setup setup) {
        // Given as text: a script given as a resource is checked for changes, under a lock, at every call.
        script = RedisScript.of(
                RedisScript.of(new ClassPathResource("token-bucket.lua")).getScriptAsString(), Long.class);
        RedisURI uri = RedisURI.create(setup.storeUrl());
        connections = setup.cluster()
                ? new LettuceConnectionFactory(
                        new RedisClusterConfiguration().clusterNode(uri.getHost(), uri.getPort()))
                : new LettuceConnectionFactory(uri.getHost(), uri.getPort());
        connections.start();
        redis = new StringRedisTemplate(connections);
        prefix = setup.namespace() + ":";
    }

    @Override
    public long take(String key, long allowance) {
        return redis.execute(script, List.of(prefix + key), Long.toString(allowance), PERIOD_MILLIS);
    }

    @Override
    public void close() {
        connections.destroy();
    }
}
