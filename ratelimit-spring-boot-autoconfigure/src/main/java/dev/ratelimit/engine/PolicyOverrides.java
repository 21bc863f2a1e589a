package dev.ratelimit.engine;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Rate;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What operators have changed in one policy. An empty list of rates means unlimited.
 *
 * @param rates replace the policy's own, though not its plans'
 * @param keys rates that replace both for one key
 * @param blocks when each blocked caller may return, in microseconds on the store's clock, or {@link Long#MAX_VALUE}
 */
public record PolicyOverrides(
        @Nullable List<Rate> rates, @Nullable Mode mode, Map<KeyDigest, List<Rate>> keys, Map<KeyDigest, Long> blocks) {

    public static final PolicyOverrides NONE = new PolicyOverrides(null, null, Map.of(), Map.of());
}
