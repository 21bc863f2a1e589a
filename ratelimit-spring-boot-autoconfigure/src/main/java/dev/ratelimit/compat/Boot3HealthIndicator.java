package dev.ratelimit.compat;

import dev.ratelimit.engine.Engine;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/** Makes the health indicator from Boot 3.5's types, which the Boot 4 that this is compiled against has moved. */
final class Boot3HealthIndicator implements FactoryBean<Object> {

    static final String TYPE = "org.springframework.boot.actuate.health.HealthIndicator";

    private static final String NAME = "rateLimitHealthIndicator";

    private final Class<?> type = indicatorType();
    private final Engine engine;

    Boot3HealthIndicator(Engine engine) {
        this.engine = engine;
    }

    private static Class<?> indicatorType() {
        return ClassUtils.resolveClassName(TYPE, Boot3HealthIndicator.class.getClassLoader());
    }

    @Override
    public Class<?> getObjectType() {
        return type;
    }

    @Override
    public Object getObject() throws ReflectiveOperationException {
        Class<?> health = type.getMethod("health").getReturnType();
        MethodHandle up = MethodHandles.lookup()
                .bind(this, "up", MethodType.methodType(Object.class, Class.class))
                .bindTo(health);
        return MethodHandleProxies.asInterfaceInstance(type, up);
    }

    /** {@code Health.up().withDetails(…).build()}. */
    Object up(Class<?> health) throws ReflectiveOperationException {
        Object builder = health.getMethod("up").invoke(null);
        builder.getClass().getMethod("withDetails", Map.class).invoke(builder, engine.health());
        return builder.getClass().getMethod("build").invoke(builder);
    }

    /** Declares the bean's type, or Spring would make the factory and the store early just to ask for it. */
    static final class Registrar implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            if (!registry.containsBeanDefinition(NAME)) {
                RootBeanDefinition definition = new RootBeanDefinition(Boot3HealthIndicator.class);
                definition.setAttribute(OBJECT_TYPE_ATTRIBUTE, indicatorType());
                registry.registerBeanDefinition(NAME, definition);
            }
        }
    }
}
