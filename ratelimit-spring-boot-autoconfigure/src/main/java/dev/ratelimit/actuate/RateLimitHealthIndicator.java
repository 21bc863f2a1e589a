package dev.ratelimit.actuate;

import dev.ratelimit.engine.Engine;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Always up: the application serves without Redis, and restarting every instance would not bring Redis back. */
record RateLimitHealthIndicator(Engine engine) implements HealthIndicator {

    @Override
    public Health health() {
        return Health.up().withDetails(engine.health()).build();
    }
}
