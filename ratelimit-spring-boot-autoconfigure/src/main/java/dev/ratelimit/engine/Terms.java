package dev.ratelimit.engine;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Names;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.Sharing;
import dev.ratelimit.policy.Span;
import dev.ratelimit.store.Key;
import dev.ratelimit.store.Outcome;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A policy as it is in force, with its limits worked out ahead. */
public final class Terms {

    private static final Rate NOTHING = new Rate(0, Span.of(Span.MINUTE));

    private final Amendments amendments;
    private final Policy policy;
    private final List<Limit> limits;
    private final Map<String, List<Limit>> plans = new HashMap<>();
    private final Map<Key, List<Limit>> callers = new HashMap<>();

    /** Throws {@link IllegalArgumentException} if the policy cannot enforce its rates. */
    Terms(Policy policy) {
        this(policy, Amendments.NONE);
    }

    Terms(Policy configured, Amendments amendments) {
        this.amendments = amendments;
        this.policy = configured.with(requireNonNullElse(amendments.mode(), configured.mode()), configured.maxWait());
        this.limits = policy.limits(requireNonNullElse(amendments.rates(), policy.rates()));
        policy.plans().forEach((name, rates) -> plans.put(Names.uniform(name), policy.limits(rates)));
        amendments.callers().forEach((key, rates) -> callers.put(key, policy.limits(rates)));
    }

    /** Its mode is the one in force. Its rates are the configured ones, which a token bucket's burst is scaled from. */
    public Policy policy() {
        return policy;
    }

    /** An unknown plan gets the policy's own limits. */
    public List<Limit> limits(@Nullable String plan) {
        if (plan == null) {
            return limits;
        }
        List<Limit> spelledAlike = plans.get(plan);
        return spelledAlike != null ? spelledAlike : plans.getOrDefault(Names.uniform(plan), limits);
    }

    /** The limits that count this caller's usage, whether or not it is blocked. */
    public List<Limit> limits(Key key, @Nullable String plan) {
        List<Limit> own = callers.isEmpty() ? null : callers.get(key);
        return own != null ? own : limits(plan);
    }

    public boolean blocks(Key key) {
        return !amendments.blocks().isEmpty() && amendments.blocks().containsKey(key);
    }

    Amendments amendments() {
        return amendments;
    }

    /** A count of zero refuses in every store and under every {@code on-failure}, and is not worth waiting for. */
    Claim blocked(LivePolicy live, Caller caller, long cost) {
        Limit none = Limit.of(policy.name(), Algorithm.SLIDING_WINDOW, NOTHING, 0, policy.zone(), Sharing.DEFAULT);
        return new Claim(live, policy.with(policy.mode(), Duration.ZERO), List.of(none), caller, cost);
    }

    /** To a store a count of zero never fits, but a caller whose block will end is told when. */
    Outcome withEndOfBlock(Key key, Outcome outcome) {
        Long end = outcome.retryIn() == Outcome.NEVER ? amendments.blocks().get(key) : null;
        if (end == null || end == Long.MAX_VALUE) {
            return outcome;
        }
        long wait = Math.max(1, end - outcome.at());
        return Outcome.refused(0, wait, outcome.at(), outcome.source());
    }
}
