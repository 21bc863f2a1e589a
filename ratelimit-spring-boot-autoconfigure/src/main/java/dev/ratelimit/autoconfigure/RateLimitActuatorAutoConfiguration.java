package dev.ratelimit.autoconfigure;

import dev.ratelimit.actuate.RateLimitHealthIndicator;
import dev.ratelimit.actuate.RateLimitMetrics;
import dev.ratelimit.actuate.StoreHealth;
import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.Settings;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.store.Backend;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The endpoint, health and metrics. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
public class RateLimitActuatorAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    StoreHealth rateLimitStoreHealth(Backend store) {
        return new StoreHealth(store);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static class Health {

        @Bean
        @ConditionalOnMissingBean(name = "rateLimitHealthIndicator")
        @ConditionalOnEnabledHealthIndicator("ratelimit")
        RateLimitHealthIndicator rateLimitHealthIndicator(StoreHealth health) {
            return new RateLimitHealthIndicator(health);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
    static class Metrics {

        @Bean
        @ConditionalOnMissingBean
        RateLimitMetrics rateLimitMetrics(Catalogue catalogue, Engine engine, Backend store, Settings settings) {
            return new RateLimitMetrics(
                    catalogue.rules(), engine, store, settings.properties().region());
        }
    }
}
