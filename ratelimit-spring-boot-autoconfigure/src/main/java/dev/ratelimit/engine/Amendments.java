package dev.ratelimit.engine;

import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.store.Key;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What operators have changed in one policy. An empty list of rates means unlimited.
 *
 * @param rates replace the policy's own, though not its plans'
 * @param callers rates that replace both for one caller
 * @param blocks when each blocked caller may return, in microseconds on the store's clock, or {@link Long#MAX_VALUE}
 */
public record Amendments(
        @Nullable List<Rate> rates, @Nullable Mode mode, Map<Key, List<Rate>> callers, Map<Key, Long> blocks) {

    public static final Amendments NONE = new Amendments(null, null, Map.of(), Map.of());
}
