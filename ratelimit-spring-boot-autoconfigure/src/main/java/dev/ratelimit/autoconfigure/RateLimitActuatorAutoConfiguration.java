package dev.ratelimit.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

/** The endpoint, health and metrics. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
public class RateLimitActuatorAutoConfiguration {}
