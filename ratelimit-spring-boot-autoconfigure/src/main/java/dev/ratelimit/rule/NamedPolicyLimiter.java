package dev.ratelimit.rule;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.engine.Caller;
import dev.ratelimit.engine.Claim;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.policy.Mode;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ForkJoinPool;
import org.jspecify.annotations.Nullable;

/** The {@link RateLimiter} bean. */
public final class NamedPolicyLimiter implements RateLimiter {

    private static final @Nullable Object[] NO_ARGUMENTS = {};

    private final Engine engine;
    private final Rules rules;
    private final Surroundings surroundings;
    private final int ipv6Prefix;

    public NamedPolicyLimiter(Engine engine, Rules rules, Surroundings surroundings, int ipv6Prefix) {
        this.engine = engine;
        this.rules = rules;
        this.surroundings = surroundings;
        this.ipv6Prefix = ipv6Prefix;
    }

    @Override
    public Decision tryAcquire(String policy, @Nullable String key) {
        return acquire(policy, claim(policy, key, null));
    }

    @Override
    public Decision tryAcquire(String policy, @Nullable String key, long cost) {
        return acquire(policy, claim(policy, key, cost));
    }

    private Decision acquire(String policy, @Nullable Claim claim) {
        return claim == null ? Verdict.unlimited(policy) : engine.decide(List.of(claim));
    }

    @Override
    public CompletionStage<Decision> tryAcquireAsync(String policy, @Nullable String key, long cost) {
        Claim claim = claim(policy, key, cost);
        if (claim == null) {
            return completedFuture(Verdict.unlimited(policy));
        }
        CompletableFuture<Verdict> verdict = engine.decideAsync(List.of(claim));
        if (verdict.isDone()) {
            return completedFuture(verdict.join());
        }
        // The caller's callbacks must not run on the thread that talks to Redis.
        CompletableFuture<Decision> result = new CompletableFuture<>();
        var unused = verdict.whenComplete((decided, failure) -> ForkJoinPool.commonPool()
                .execute(() -> {
                    if (failure != null) {
                        result.completeExceptionally(failure);
                    } else if (!result.complete(decided)) {
                        // The caller has cancelled, or timed out.
                        decided.giveBack();
                    }
                }));
        return result;
    }

    @Override
    public Decision peek(String policy, @Nullable String key) {
        Claim claim = claim(policy, key, 1L);
        return claim == null || claim.policy().mode() == Mode.SHADOW ? Verdict.unlimited(policy) : engine.peek(claim);
    }

    @Override
    public boolean reset(String policy, @Nullable String key) {
        if (!engine.enabled()) {
            return true;
        }
        Rule rule = rules.get(policy);
        Caller caller = Objects.requireNonNullElse(rule.callerNamed(key, ipv6Prefix), Caller.NOWHERE);
        return engine.reset(rule.policy().claim(caller, null, 0));
    }

    private @Nullable Claim claim(String policy, @Nullable String key, @Nullable Long cost) {
        if (cost != null) {
            Engine.checkCost(cost);
        }
        if (!engine.enabled()) {
            return null;
        }
        Rule rule = rules.get(policy);
        Scope scope = surroundings.scope(surroundings.exchange(), List.of(), NO_ARGUMENTS);
        return rule.claimNamed(rule.callerNamed(key, ipv6Prefix), cost, scope);
    }
}
