package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

class OwnJedisTest {

    /** Boot ignores the setting for virtual threads before Java 21. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theApplicationKeepsJedisWithNothingToSetAndTheLimiterCountsInItsRedis(boolean virtualThreads) {
        String name = "jedis-" + System.getProperty("boot.version") + "-" + virtualThreads;
        try (ConfigurableApplicationContext context = SpringApplication.run(
                OwnJedis.class,
                "--spring.application.name=" + name,
                "--spring.threads.virtual.enabled=" + virtualThreads,
                "--spring.data.redis.host=127.0.0.1",
                "--spring.data.redis.port=" + System.getProperty("redis.port"),
                "--spring.data.redis.database=2")) {
            RateLimiter limiter = context.getBean(RateLimiter.class);

            assertThat(context.getBean(RedisConnectionFactory.class)).isInstanceOf(JedisConnectionFactory.class);
            assertThat(limiter.tryAcquire("jobs", "import").allowed()).isTrue();
            assertThat(limiter.tryAcquire("jobs", "import").allowed()).isFalse();
            assertThat(context.getBean(StringRedisTemplate.class).keys(name + ":rl1:jobs:*"))
                    .hasSize(1);
        }
    }
}
