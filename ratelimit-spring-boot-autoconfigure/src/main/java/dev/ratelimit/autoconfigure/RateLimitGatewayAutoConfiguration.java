package dev.ratelimit.autoconfigure;

import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.GatewayChecks;
import dev.ratelimit.config.Settings;
import dev.ratelimit.web.WebSettings;
import dev.ratelimit.web.gateway.Gateway;
import dev.ratelimit.web.gateway.GatewayFilter;
import dev.ratelimit.web.gateway.GatewayWebFilter;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The answers to a proxy's checks. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnWebApplication
@Conditional(RateLimitGatewayAutoConfiguration.Enabled.class)
public class RateLimitGatewayAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    Gateway rateLimitGateway(WebSettings web, Catalogue catalogue, Settings settings) {
        return new Gateway(
                web, catalogue.routes(), settings.properties().gateway().userHeader());
    }

    @Bean
    @ConditionalOnMissingBean
    GatewayChecks rateLimitGatewayChecks(Settings settings, Catalogue catalogue) {
        return new GatewayChecks(settings, catalogue.routes());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class OnServlets {

        /** First of all, so that a check is neither limited nor asked to authenticate. */
        @Bean
        @ConditionalOnMissingBean(name = "rateLimitGatewayFilter")
        FilterRegistrationBean<GatewayFilter> rateLimitGatewayFilter(Gateway gateway) {
            FilterRegistrationBean<GatewayFilter> registration =
                    new FilterRegistrationBean<>(new GatewayFilter(gateway));
            registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
            return registration;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class OnWebFlux {

        @Bean
        @ConditionalOnMissingBean
        GatewayWebFilter rateLimitGatewayWebFilter(Gateway gateway, Catalogue catalogue) {
            boolean mayBlock =
                    catalogue.routes().stream().anyMatch(route -> route.rule().mayNeedIdentity());
            return new GatewayWebFilter(gateway, mayBlock);
        }
    }

    /** Reads the switch as the properties do, to which {@code on} and {@code yes} are true too. */
    static final class Enabled implements Condition {

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            try {
                return Binder.get(context.getEnvironment())
                        .bind("ratelimit.gateway.enabled", Boolean.class)
                        .orElse(false);
            } catch (BindException reportedAtStartUp) {
                return false;
            }
        }
    }
}
