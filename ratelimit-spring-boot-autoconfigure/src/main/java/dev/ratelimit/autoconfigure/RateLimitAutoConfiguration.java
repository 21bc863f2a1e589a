package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.aop.RateLimitAdvisor;
import dev.ratelimit.aop.RateLimitInterceptor;
import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.ConfigurationCheck;
import dev.ratelimit.config.RedisLocator;
import dev.ratelimit.config.Settings;
import dev.ratelimit.config.StartUp;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.expression.Identities;
import dev.ratelimit.rule.NamedPolicyLimiter;
import dev.ratelimit.rule.Surroundings;
import dev.ratelimit.security.SecurityIdentities;
import dev.ratelimit.store.Backend;
import dev.ratelimit.store.FallbackStore;
import dev.ratelimit.store.MovableTicker;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.store.redis.RedisTarget;
import java.time.Duration;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/** The engine, its store, the {@link RateLimiter} bean and the aspect: all that needs no web stack. */
@AutoConfiguration
@Import(RateLimitAutoConfiguration.ProxyCreator.class)
public class RateLimitAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    Settings rateLimitSettings(Environment environment) {
        return new Settings(environment);
    }

    @Bean
    @ConditionalOnMissingBean
    Catalogue rateLimitCatalogue(Settings settings, ConfigurableListableBeanFactory beans, Environment environment) {
        return new Catalogue(settings, beans, environment);
    }

    @Bean
    @ConditionalOnMissingBean
    MovableTicker rateLimitTicker() {
        return new MovableTicker(Ticker.SYSTEM);
    }

    /** Takes the catalogue so that bad policies are known before it waits for Redis. */
    @Bean
    @ConditionalOnMissingBean
    Backend rateLimitStore(
            Settings settings,
            Catalogue catalogue,
            MovableTicker ticker,
            Environment environment,
            ListableBeanFactory beans) {
        MemoryStore memory = new MemoryStore(ticker);
        RedisLocator locator = new RedisLocator(settings, environment, beans);
        RedisTarget target = locator.locate();
        if (target == null) {
            return memory;
        }
        Duration deadline = settings.properties().redis().timeout();
        return RedisStore.connect(
                target, locator.keyPrefix(), deadline, new FallbackStore(memory, ticker), ticker, false);
    }

    @Bean
    @ConditionalOnMissingBean
    Engine rateLimitEngine(Settings settings, Backend store, MovableTicker ticker, ApplicationEventPublisher events) {
        Engine engine = new Engine(store, ticker, settings.maxWaiters(), events::publishEvent);
        engine.enable(settings.properties().enabled());
        return engine;
    }

    @Bean
    @ConditionalOnMissingBean
    Identities rateLimitIdentities(ConfigurableListableBeanFactory beans) {
        return ClassUtils.isPresent("org.springframework.security.core.Authentication", beans.getBeanClassLoader())
                ? new SecurityIdentities()
                : Identities.NONE;
    }

    /** Without a web stack; each stack's configuration comes first, with its own. */
    @Bean
    @ConditionalOnMissingBean
    Surroundings rateLimitSurroundings(Identities identities) {
        return new Surroundings(() -> null, identities::current);
    }

    /** Not named {@code rateLimiter}, which an application may already use for another library's. */
    @Bean
    @ConditionalOnMissingBean
    RateLimiter rateLimitLimiter(Engine engine, Catalogue catalogue, Surroundings surroundings, Settings settings) {
        return new NamedPolicyLimiter(
                engine, catalogue.rules(), surroundings, settings.properties().ipv6Prefix());
    }

    @Bean
    @ConditionalOnMissingBean
    RateLimitInterceptor rateLimitInterceptor(
            Engine engine, Catalogue catalogue, Surroundings surroundings, Identities identities) {
        return new RateLimitInterceptor(engine, catalogue, surroundings, identities);
    }

    @Bean
    @ConditionalOnMissingBean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static RateLimitAdvisor rateLimitAdvisor(ObjectProvider<RateLimitInterceptor> interceptor) {
        return new RateLimitAdvisor(interceptor::getObject);
    }

    @Bean
    @ConditionalOnMissingBean
    StartUp rateLimitStartUp(
            Settings settings, Catalogue catalogue, Backend store, ObjectProvider<ConfigurationCheck> checks) {
        return new StartUp(settings, catalogue, store, checks);
    }

    /** So that the annotation works even where {@code spring.aop.auto} is false. */
    static final class ProxyCreator implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
