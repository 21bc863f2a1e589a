package dev.ratelimit.config;

import java.util.Arrays;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/**
 * Boot prefers Lettuce to Jedis, so the Lettuce that the starter brings would quietly take over in an application that
 * had left it out. Nothing at run time tells whose Lettuce it is, so an application with both must say which it means.
 */
record RedisClientCheck(ConfigurableListableBeanFactory beans, Environment environment) implements ConfigurationCheck {

    private static final String PROPERTY = "spring.data.redis.client-type";
    private static final String JEDIS = "redis.clients.jedis.Jedis";
    private static final String LETTUCE_FACTORY =
            "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory";

    @Override
    public void check(Problems problems) {
        if (isPresent(JEDIS)
                && isPresent(LETTUCE_FACTORY)
                && bootChoseLettuce()
                && !Binder.get(environment).bind(PROPERTY, String.class).isBound()) {
            problems.add(
                    PROPERTY,
                    null,
                    "The application has Jedis, and the rate limiter brings Lettuce, which Boot would use in its place."
                            + " Set this to jedis or lettuce.");
        }
    }

    private boolean isPresent(String type) {
        return ClassUtils.isPresent(type, beans.getBeanClassLoader());
    }

    private boolean bootChoseLettuce() {
        return Arrays.stream(beans.getBeanNamesForType(
                        ClassUtils.resolveClassName(LETTUCE_FACTORY, beans.getBeanClassLoader())))
                .filter(beans::containsBeanDefinition)
                .map(beans::getBeanDefinition)
                .map(bean ->
                        bean instanceof AnnotatedBeanDefinition annotated ? annotated.getFactoryMethodMetadata() : null)
                .anyMatch(method ->
                        method != null && method.getDeclaringClassName().startsWith("org.springframework.boot."));
    }
}
