package dev.ratelimit.autoconfigure;

import dev.ratelimit.config.RedisClientCheck;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Keeps an application that uses Jedis from being moved to Lettuce. */
@AutoConfiguration
@ConditionalOnClass(name = "redis.clients.jedis.Jedis")
public class RateLimitJedisAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    RedisClientCheck rateLimitRedisClientCheck(ConfigurableListableBeanFactory beans, Environment environment) {
        return new RedisClientCheck(beans, environment);
    }
}
