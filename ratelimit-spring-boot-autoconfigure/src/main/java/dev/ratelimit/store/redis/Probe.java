package dev.ratelimit.store.redis;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.policy.Renewal;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.DeadlineTimer;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A write that tests a new connection. No policy's name begins with an underscore. */
final class Probe {

    /** A counter and a log, which Redis keeps with different commands. */
    private static final List<Limit> LIMITS = Stream.of(Algorithm.FIXED_WINDOW, Algorithm.SLIDING_LOG)
            .map(algorithm -> Limit.of(
                    "_probe",
                    algorithm,
                    new Rate(1, RatePeriod.of(RatePeriod.SECOND)),
                    1,
                    Renewal.UTC,
                    DistributionOptions.DEFAULT))
            .toList();

    private Probe() {}

    /** Writes to these slots in one call. Returns why that failed, or null. */
    static @Nullable Throwable send(
            ScriptBatcher batcher, RoutingMode routing, DeadlineTimer timer, List<Integer> slots) {
        KeyStates keys = new KeyStates(() -> 0);
        List<Charge> charges = slots.stream()
                .map(slot -> keys.get(ClientKey.of(new KeyDigest(0, slot))))
                .flatMap(key ->
                        LIMITS.stream().map(limit -> new Charge(Action.SETTLE, limit, key.limit(limit.name()), 1)))
                .toList();
        PendingDecision decision = new PendingDecision(charges, routing, timer.deadline());
        batcher.submitAndWait(decision);
        return decision.failure();
    }
}
