package dev.ratelimit.web.client;

import dev.ratelimit.client.ClientRateLimiter;
import dev.ratelimit.client.WebClientRateLimiter;
import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.engine.Engine;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;

/** The interceptor and the filter for outgoing calls. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnClass(ClientHttpRequestInterceptor.class)
public class RateLimitClientAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    ClientRateLimiter rateLimitClientLimiter(Engine engine, ConfiguredPolicies configured) {
        return new PolicyClientRateLimiter(
                new Pacers(engine, configured), configured.settings().maxWaiters());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ExchangeFilterFunction.class)
    static class OnWebClient {

        @Bean
        @ConditionalOnMissingBean
        WebClientRateLimiter rateLimitWebClientLimiter(Engine engine, ConfiguredPolicies configured) {
            return new PolicyWebClientRateLimiter(new Pacers(engine, configured));
        }
    }
}
