package dev.ratelimit.test;

import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.web.client.RateLimitClientAutoConfiguration;
import dev.ratelimit.web.reactive.RateLimitReactiveAutoConfiguration;
import dev.ratelimit.web.servlet.RateLimitServletAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/** The parts of the limiter that an application's own beans can depend on, for a test that has no auto-configuration. */
@ImportAutoConfiguration({
    RateLimitAutoConfiguration.class,
    RateLimitServletAutoConfiguration.class,
    RateLimitReactiveAutoConfiguration.class,
    RateLimitClientAutoConfiguration.class
})
final class LimiterImports {}
