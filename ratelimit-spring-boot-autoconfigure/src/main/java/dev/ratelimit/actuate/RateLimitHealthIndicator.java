package dev.ratelimit.actuate;

import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Always up: the application serves without Redis, and restarting every instance would not bring Redis back. */
public final class RateLimitHealthIndicator implements HealthIndicator {

    private final StoreHealth health;

    public RateLimitHealthIndicator(StoreHealth health) {
        this.health = health;
    }

    @Override
    public Health health() {
        return Health.up().withDetails(health.details()).build();
    }
}
