package dev.ratelimit.config;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.aop.Callers;
import dev.ratelimit.aop.RateLimitAdvisor;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.NamedPolicyLimiter;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.SystemTicker;
import dev.ratelimit.store.ThreadScheduler;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.store.redis.RedisTarget;
import dev.ratelimit.sync.Poller;
import dev.ratelimit.sync.RedisSyncStore;
import dev.ratelimit.sync.SyncStore;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** The engine, the {@link RateLimiter} bean and the annotation's advisor: all that needs no web stack. */
@AutoConfiguration
@Import(RateLimitAutoConfiguration.ProxyCreator.class)
public class RateLimitAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    ConfiguredPolicies rateLimitPolicies(ConfigurableListableBeanFactory beans, Environment environment) {
        return new ConfiguredPolicies(beans, environment);
    }

    @Bean
    @ConditionalOnMissingBean
    Engine rateLimitEngine(
            ConfiguredPolicies configured, ObjectProvider<Database> databases, ApplicationContext context) {
        Settings settings = configured.settings();
        Ticker ticker = new SystemTicker();
        RedisLocator locator = new RedisLocator(settings, context.getEnvironment(), context);
        Database database =
                settings.usesDatabase() && settings.problems().count() == 0 ? databases.getIfAvailable() : null;
        boolean onlyDatabase = settings.properties().store() == RateLimitProperties.StoreType.JDBC;
        RedisTarget target = !onlyDatabase || configured.mayCountMonths() ? locator.locate() : null;
        RateLimitProperties.Redis options = settings.properties().redis();
        SharedStore redis = target == null
                ? null
                : RedisStore.connect(
                        target,
                        new RedisStore.Options(
                                locator.keyPrefix(),
                                options.timeout(),
                                Collections.max(List.of(Duration.ofSeconds(1), options.pollInterval())),
                                false),
                        ticker);
        Engine engine = new Engine(
                onlyDatabase ? null : redis,
                database == null ? null : database.store(redis),
                new KeyStates(ticker),
                new ThreadScheduler(),
                settings.maxWaiters(),
                context::publishEvent);
        engine.enable(settings.properties().enabled());
        engine.usePolicies(configured.registry());
        engine.keyStates().useSecret(settings.keySecret());
        Callers callers = new Callers(context);
        engine.findRequestsWith(() -> callers.root().getRequest() != null);
        return engine.start();
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitShutdownListener")
    ApplicationListener<ContextClosedEvent> rateLimitShutdownListener(Engine engine, ApplicationContext context) {
        return closed -> {
            // A child context's events come here too.
            if (closed.getApplicationContext().equals(context)) {
                engine.beginStopping();
            }
        };
    }

    /** Every instance follows overrides and bans, even one with no Actuator to make them. */
    @Bean
    @Lazy(false)
    @ConditionalOnMissingBean
    Poller rateLimitPoller(ConfiguredPolicies configured, Engine engine, ObjectProvider<Database> databases) {
        SyncStore store = engine.sharedStore() instanceof RedisStore redis
                ? new RedisSyncStore(redis, engine.scheduler())
                : engine.isShared() ? databases.getObject().syncStore() : null;
        Poller poller = new Poller(configured.registry(), engine, store);
        RateLimitProperties properties = configured.settings().properties();
        return properties.enabled() ? poller.start(properties.redis().pollInterval()) : poller;
    }

    /** Not named {@code rateLimiter}, which an application may already use for another library's. */
    @Bean
    @ConditionalOnMissingBean
    RateLimiter rateLimitLimiter(Engine engine, ConfiguredPolicies configured, BeanFactory beans) {

        return new NamedPolicyLimiter(
                engine,
                configured.registry(),
                new Callers(beans)::root,
                configured.settings().properties().ipv6Prefix());
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitAdvisor")
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static RateLimitAdvisor rateLimitAdvisor(BeanFactory beans) {
        return new RateLimitAdvisor(beans, false);
    }

    @Bean
    @ConditionalOnMissingBean(name = "rateLimitAdvisorBehindCache")
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static RateLimitAdvisor rateLimitAdvisorBehindCache(BeanFactory beans) {
        return new RateLimitAdvisor(beans, true);
    }

    @Bean
    @ConditionalOnMissingBean
    StartUpCheck rateLimitStartUpCheck(
            ConfiguredPolicies configured, Engine engine, ConfigurableApplicationContext context) {
        return new StartUpCheck(configured, engine, context);
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnClass(name = PolicyRefresher.EVENT)
    PolicyRefresher rateLimitPolicyRefresher(
            ConfiguredPolicies configured, Engine engine, ConfigurableApplicationContext context) {
        return new PolicyRefresher(configured, engine, context);
    }

    /** It is made only if the engine asks for it, and after Flyway or Liquibase has run. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = Settings.JDBC_CLASS)
    static final class DatabaseConfiguration {

        @Bean
        @Lazy
        @DependsOnDatabaseInitialization
        Database rateLimitDatabase(ConfiguredPolicies configured, ApplicationContext context) {
            Settings settings = configured.settings();
            DataSource source = context.getBeanProvider(DataSource.class).getIfUnique();
            if (source == null) {
                throw new InvalidConfigurationException(
                        List.of(
                                "store = \"jdbc\": The application has no DataSource, or several. Set spring.datasource.url, or make one @Primary."));
            }
            return new Database(
                    source,
                    settings.properties().jdbc(),
                    new RedisLocator(settings, context.getEnvironment(), context).keyPrefix());
        }
    }

    /** Makes the annotation work even where {@code spring.aop.auto} is false. */
    static final class ProxyCreator implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
