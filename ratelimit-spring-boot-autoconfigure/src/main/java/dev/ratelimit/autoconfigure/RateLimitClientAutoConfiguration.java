package dev.ratelimit.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/** The interceptor for outgoing calls. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
public class RateLimitClientAutoConfiguration {}
