package dev.ratelimit.override;

import static java.util.stream.Collectors.groupingBy;

import dev.ratelimit.engine.Amendments;
import dev.ratelimit.engine.LivePolicy;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.Span;
import dev.ratelimit.rule.Rules;
import dev.ratelimit.store.Key;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Puts overrides into force in this instance's policies, those that appear later included. */
final class Amender {

    private static final Log log = LogFactory.getLog(Overrides.class);

    private final Rules rules;
    private Map<String, List<PolicyOverride>> byPolicy = Map.of();

    Amender(Rules rules) {
        this.rules = rules;
        rules.subscribe(rule -> amend(rule.policy()));
    }

    synchronized void enforce(List<PolicyOverride> overrides) {
        byPolicy = overrides.stream().collect(groupingBy(each -> each.target().policy()));
        rules.all().forEach(rule -> amend(rule.policy()));
    }

    private synchronized void amend(LivePolicy policy) {
        List<Rate> rates = null;
        Mode mode = null;
        Map<Key, List<Rate>> callers = new HashMap<>();
        Map<Key, Long> blocks = new HashMap<>();
        for (PolicyOverride override : byPolicy.getOrDefault(policy.name(), List.of())) {
            Key key = override.target().key();
            if (override.setting() instanceof Setting.Limits limits && enforceable(policy, limits, override)) {
                if (key == null) {
                    rates = limits.rates();
                } else {
                    callers.put(key, limits.rates());
                }
            } else if (override.setting() instanceof Setting.InMode changed) {
                mode = changed.mode();
            } else if (override.setting() instanceof Setting.Block && key != null) {
                Instant until = override.until();
                blocks.put(key, until == null ? Long.MAX_VALUE : until.toEpochMilli() * Span.MILLISECOND);
            }
        }
        policy.amend(new Amendments(rates, mode, callers, blocks));
    }

    /** It was where it was made, but this instance may have another algorithm or a smaller share. */
    private static boolean enforceable(LivePolicy policy, Setting.Limits limits, PolicyOverride override) {
        try {
            policy.configured().policy().limits(limits.rates());
            return true;
        } catch (IllegalArgumentException e) {
            log.warn("This instance ignores the limit " + limits.value() + " that overrides " + override.target() + ": "
                    + e.getMessage());
            return false;
        }
    }
}
