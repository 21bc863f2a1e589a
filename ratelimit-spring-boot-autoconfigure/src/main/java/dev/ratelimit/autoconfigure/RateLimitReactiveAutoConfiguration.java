package dev.ratelimit.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/** The WebFlux filter. */
@AutoConfiguration(before = RateLimitAutoConfiguration.class)
public class RateLimitReactiveAutoConfiguration {}
