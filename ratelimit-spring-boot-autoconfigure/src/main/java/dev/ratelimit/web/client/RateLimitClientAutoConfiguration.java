package dev.ratelimit.web.client;

import dev.ratelimit.client.ClientRateLimiter;
import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.config.Settings;
import dev.ratelimit.engine.Engine;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ClientHttpRequestInterceptor;

/** The interceptor for outgoing calls. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnClass(ClientHttpRequestInterceptor.class)
public class RateLimitClientAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    ClientRateLimiter rateLimitClientLimiter(Engine engine, ConfiguredPolicies configured) {
        Settings settings = configured.settings();
        return new PolicyClientRateLimiter(
                engine, configured.registry(), settings.properties().ipv6Prefix(), settings.maxWaiters());
    }
}
