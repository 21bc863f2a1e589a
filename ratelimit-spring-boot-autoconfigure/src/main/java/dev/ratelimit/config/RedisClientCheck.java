package dev.ratelimit.config;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/**
 * Boot prefers Lettuce to Jedis, so the Lettuce that the starter brings would quietly take over in an application that
 * had left it out. Nothing at run time tells whose Lettuce it is, so an application with both must say which it means.
 */
public final class RedisClientCheck implements ConfigurationCheck {

    private static final String PROPERTY = "spring.data.redis.client-type";
    private static final String FACTORY = "redisConnectionFactory";

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;

    public RedisClientCheck(ConfigurableListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    @Override
    public void check(Problems problems) {
        if (bootChoseLettuce()
                && !Binder.get(environment).bind(PROPERTY, String.class).isBound()) {
            problems.add(
                    PROPERTY,
                    null,
                    "The application has Jedis, and the rate limiter brings Lettuce, which Boot would use in its place."
                            + " Set this to jedis or lettuce.");
        }
    }

    private boolean bootChoseLettuce() {
        String maker = beans.containsBeanDefinition(FACTORY)
                ? beans.getBeanDefinition(FACTORY).getFactoryBeanName()
                : null;
        return maker != null
                && maker.startsWith("org.springframework.boot.")
                && maker.endsWith(".LettuceConnectionConfiguration");
    }
}
