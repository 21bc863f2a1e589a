package dev.ratelimit.web.client;

import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.engine.Engine;
import org.jspecify.annotations.Nullable;

/** Makes the {@link Pacer} of a named policy. */
record Pacers(Engine engine, ConfiguredPolicies configured) {

    /** Null under {@code ratelimit.enabled=false}, when no policy has been read. */
    @Nullable
    Pacer of(String policy) {
        return !engine.enabled() && configured.registry().find(policy) == null
                ? null
                : new Pacer(
                        engine,
                        configured.registry().get(policy),
                        configured.settings().properties().ipv6Prefix());
    }
}
