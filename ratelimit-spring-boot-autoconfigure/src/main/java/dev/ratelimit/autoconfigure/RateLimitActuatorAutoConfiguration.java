package dev.ratelimit.autoconfigure;

import dev.ratelimit.actuate.ArgumentsAdvisor;
import dev.ratelimit.actuate.RateLimitEndpoint;
import dev.ratelimit.actuate.RateLimitHealthIndicator;
import dev.ratelimit.actuate.RateLimitMetrics;
import dev.ratelimit.actuate.ReactiveFormGuard;
import dev.ratelimit.actuate.StoreHealth;
import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.Settings;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.override.Overrides;
import dev.ratelimit.store.Backend;
import dev.ratelimit.store.MovableTicker;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** What operators use: overrides, the endpoint, health and metrics. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
public class RateLimitActuatorAutoConfiguration {

    private static final String ACTUATOR =
            "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint";

    /** Every instance follows overrides, even one with no Actuator to make them. */
    @Bean
    @Lazy(false)
    @ConditionalOnMissingBean
    Overrides rateLimitOverrides(
            Settings settings, Catalogue catalogue, Engine engine, Backend store, MovableTicker ticker) {
        Overrides overrides = new Overrides(catalogue.rules(), engine, store, ticker);
        if (settings.properties().enabled()) {
            overrides.start();
        }
        return overrides;
    }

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

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication
    @ConditionalOnClass(name = ACTUATOR)
    static class Endpoint {

        /** Keys and traffic are tracked only where it is exposed. */
        @Bean
        @Lazy(false)
        @ConditionalOnMissingBean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        RateLimitEndpoint rateLimitEndpoint(
                Settings settings,
                Catalogue catalogue,
                Engine engine,
                Backend store,
                Overrides overrides,
                Environment environment) {
            String host = environment.getProperty("HOSTNAME");
            String instance = environment.getProperty("spring.application.name", "application")
                    + (host == null ? "" : " on " + host) + ", process "
                    + ProcessHandle.current().pid();
            return new RateLimitEndpoint(settings.properties(), catalogue, engine, store, overrides, instance);
        }

        @Bean
        @ConditionalOnMissingBean
        ArgumentsAdvisor rateLimitArgumentsAdvisor() {
            return new ArgumentsAdvisor();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(name = ACTUATOR)
    static class ReactiveEndpoint {

        @Bean
        @ConditionalOnMissingBean
        @ConditionalOnAvailableEndpoint(endpoint = RateLimitEndpoint.class, exposure = EndpointExposure.WEB)
        ReactiveFormGuard rateLimitFormGuard(ObjectProvider<PathMappedEndpoints> endpoints) {
            return new ReactiveFormGuard(endpoints::getObject);
        }
    }
}
