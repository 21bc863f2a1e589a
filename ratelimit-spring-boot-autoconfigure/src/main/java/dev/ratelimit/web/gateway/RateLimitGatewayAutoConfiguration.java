package dev.ratelimit.web.gateway;

import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.engine.Engine;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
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
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The answers to a proxy's checks. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnWebApplication
@Conditional(RateLimitGatewayAutoConfiguration.Enabled.class)
public class RateLimitGatewayAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnClass(name = "org.apache.catalina.valves.RemoteIpValve")
    RemoteIpValveCheck rateLimitRemoteIpValveCheck(Environment environment) {
        return new RemoteIpValveCheck(environment);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class OnServlets {

        /** It comes first of all, so that a check is neither limited nor asked to authenticate. */
        @Bean
        @ConditionalOnMissingBean(name = "rateLimitGatewayFilter")
        FilterRegistrationBean<GatewayFilter> rateLimitGatewayFilter(
                ConfiguredPolicies configured, Engine engine, BeanFactory beans) {
            FilterRegistrationBean<GatewayFilter> registration =
                    new FilterRegistrationBean<>(new GatewayFilter(new Gateway(configured, engine, beans)));
            registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
            return registration;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class OnWebFlux {

        @Bean
        @ConditionalOnMissingBean
        GatewayWebFilter rateLimitGatewayWebFilter(ConfiguredPolicies configured, Engine engine, BeanFactory beans) {
            boolean mayBlock = configured.routes().stream()
                    .anyMatch(route -> route.policy().mayNeedIdentity());
            return new GatewayWebFilter(new Gateway(configured, engine, beans), mayBlock);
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
