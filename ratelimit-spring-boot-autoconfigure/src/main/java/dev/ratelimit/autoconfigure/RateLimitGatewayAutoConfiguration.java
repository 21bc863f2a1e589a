package dev.ratelimit.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/** The answers to a proxy's checks. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
public class RateLimitGatewayAutoConfiguration {}
