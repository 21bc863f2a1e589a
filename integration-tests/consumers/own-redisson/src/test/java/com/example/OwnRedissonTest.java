package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testservers.RedisCluster;
import dev.ratelimit.testservers.RedisServer;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

class OwnRedissonTest {

    private static final String PORT = System.getProperty("redis.port");
    private static final String URL = "redis://127.0.0.1:" + PORT;
    private static final String CONFIG = "--spring.redis.redisson.config=";

    /** A primary with replicas, which the limiter does not read. */
    private static final String REPLICATED =
            CONFIG + "masterSlaveServersConfig:\n  readMode: MASTER\n  masterAddress: " + URL;

    @Test
    void springsSettingsLeadRedissonAndTheLimiterToOneRedis() {
        assertCountsInRedissonsRedis(
                "--spring.data.redis.host=127.0.0.1",
                "--spring.data.redis.port=" + PORT,
                "--spring.data.redis.timeout=5s");
    }

    @Test
    void redissonsOwnSettingsAreEnough() {
        assertCountsInRedissonsRedis(CONFIG + "singleServerConfig:\n  address: " + URL + "\n  database: 3");
    }

    @Test
    void redissonsCredentialsAreUsedForAClusterAndThroughSentinel() {
        try (RedisCluster cluster = RedisCluster.start("--requirepass", "secret", "--cluster-node-timeout", "60000")) {
            assertCountsInRedissonsRedis(
                    CONFIG + "clusterServersConfig:\n  password: secret\n  nodeAddresses: ['" + cluster.url() + "']");
        }
        try (RedisServer primary = RedisServer.start("--requirepass", "secret");
                RedisServer sentinel = RedisServer.start(
                        "--requirepass",
                        "own",
                        "--sentinel",
                        "monitor",
                        "main",
                        "127.0.0.1",
                        "" + primary.port(),
                        "2",
                        "--sentinel",
                        "auth-pass",
                        "main",
                        "secret")) {
            assertCountsInRedissonsRedis(CONFIG + """
                    sentinelServersConfig:
                      masterName: main
                      password: secret
                      sentinelPassword: own
                      checkSentinelsList: false
                      sentinelAddresses: ['%s']
                    """.formatted(sentinel.url()));
        }
    }

    @Test
    void anAddressThatCannotBeReadIsAskedFor() {
        assertThatThrownBy(() -> start("unread", REPLICATED).close())
                .hasMessageContainingAll("ratelimit.redis.url", "RedissonConnectionFactory")
                .message()
                .doesNotContain("no longer reads");
        assertCountsInRedissonsRedis(REPLICATED, "--ratelimit.redis.url=" + URL);
        assertCountsInRedissonsRedis(REPLICATED, "--spring.data.redis.url=" + URL);
    }

    private void assertCountsInRedissonsRedis(String... settings) {
        String name = UUID.randomUUID().toString();
        try (ConfigurableApplicationContext context = start(name, settings)) {
            RateLimiter limiter = context.getBean(RateLimiter.class);

            assertThat(limiter.tryAcquire("jobs", "import").allowed()).isTrue();
            assertThat(limiter.tryAcquire("jobs", "import").allowed()).isFalse();
            assertThat(context.getBean(RedissonClient.class).getKeys().getKeysStream())
                    .anyMatch(key -> key.startsWith(name + ":rl1:jobs:"));
        }
    }

    private static ConfigurableApplicationContext start(String name, String... settings) {
        return SpringApplication.run(
                OwnRedisson.class,
                Stream.concat(Stream.of("--spring.application.name=" + name), Stream.of(settings))
                        .toArray(String[]::new));
    }
}
