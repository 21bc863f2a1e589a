package dev.ratelimit.autoconfigure;

import dev.ratelimit.client.ClientRateLimiter;
import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.Settings;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.store.Backend;
import dev.ratelimit.web.client.Pacing;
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
    ClientRateLimiter rateLimitClientLimiter(Engine engine, Backend store, Catalogue catalogue, Settings settings) {
        return new Pacing(
                engine, store, catalogue.rules(), settings.properties().ipv6Prefix(), settings.maxWaiters());
    }
}
