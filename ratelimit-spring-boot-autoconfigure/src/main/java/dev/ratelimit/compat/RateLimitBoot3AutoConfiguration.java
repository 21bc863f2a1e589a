package dev.ratelimit.compat;

import dev.ratelimit.config.RateLimitAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.context.annotation.Import;

/** The health component on Boot 3.5. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnClass(name = Boot3HealthIndicator.TYPE)
@ConditionalOnExpression("${management.health.ratelimit.enabled:${management.health.defaults.enabled:true}}")
@Import(Boot3HealthIndicator.Registrar.class)
public class RateLimitBoot3AutoConfiguration {}
