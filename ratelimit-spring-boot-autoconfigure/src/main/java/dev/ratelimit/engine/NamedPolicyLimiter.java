package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.Decision;
import dev.ratelimit.Permits;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Usage;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.Address;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.store.Accounts;
import dev.ratelimit.store.Ticker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The {@link RateLimiter} bean. */
public final class NamedPolicyLimiter implements RateLimiter {

    /** Passed where no expression will be evaluated, which spares looking for the current request. */
    private static final ExpressionRoot UNUSED_ROOT = ExpressionRoot.empty();

    private static final int MOST_PERMITS = 100;
    private static final int LONGEST_GRANT_ID = 1_000;

    private final Engine engine;
    private final PolicyRegistry policies;
    private final Supplier<ExpressionRoot> currentRoot;
    private final int ipv6Prefix;

    /** {@code currentRoot} describes the calling thread's request and user. */
    public NamedPolicyLimiter(
            Engine engine, PolicyRegistry policies, Supplier<ExpressionRoot> currentRoot, int ipv6Prefix) {
        this.engine = engine;
        this.policies = policies;
        this.currentRoot = currentRoot;
        this.ipv6Prefix = ipv6Prefix;
    }

    @Override
    public Decision tryAcquire(String policy, @Nullable String key) {
        return acquire(policy, key, Policy.OWN_COST);
    }

    @Override
    public Decision tryAcquire(String policy, @Nullable String key, long cost) {
        Costs.check(cost);
        return acquire(policy, key, cost);
    }

    private Decision acquire(String policy, @Nullable String key, long cost) {
        PermitRequest request = request(policy, key, cost);
        return request == null ? UncountedDecision.unlimited(policy) : engine.acquire(request, Long.MAX_VALUE);
    }

    @Override
    public CompletionStage<Decision> tryAcquireAsync(String policy, @Nullable String key, long cost) {
        Costs.check(cost);
        PermitRequest request = request(policy, key, cost);
        return request == null
                ? completedFuture(UncountedDecision.unlimited(policy))
                : engine.acquireAllAsync(List.of(request), Long.MAX_VALUE, null);
    }

    @Override
    public Decision tryAcquireAll(Permits... permits) {
        if (permits.length == 0 || permits.length > MOST_PERMITS) {
            throw new IllegalArgumentException("Give from 1 to " + MOST_PERMITS + " permits.");
        }
        List<PermitRequest> requests = new ArrayList<>();
        for (Permits each : permits) {
            Costs.check(each.cost());
            PermitRequest request = request(each.policy(), each.key(), each.cost());
            if (request != null) {
                request.addTo(requests, (one, other) -> Math.min(one, Long.MAX_VALUE - other) + other);
            }
        }
        return requests.isEmpty()
                ? UncountedDecision.unlimited(permits[0].policy())
                : engine.acquireAll(requests, Long.MAX_VALUE, null);
    }

    @Override
    public Decision peek(String name, @Nullable String key) {
        if (!engine.enabled() || policies.get(name).mode() != Mode.ENFORCE) {
            return UncountedDecision.unlimited(name);
        }
        Policy policy = policies.get(name);
        ExpressionRoot root = currentRoot.get();
        ClientKey caller = policy.orDefault(policy.keyNamed(key, ipv6Prefix), root);
        CountedDecision look = caller == null ? null : engine.keys().peekNamed(policy, caller, root);
        return look == null || look.figures().isEmpty() ? UncountedDecision.unlimited(name) : look;
    }

    @Override
    public boolean reset(String name, @Nullable String key) {
        return forEachMeaning(name, key, this::resetWhole);
    }

    private boolean resetWhole(Policy policy, ClientKey key) {
        boolean known = engine.keys().knowsLimits(policy, key);
        return engine.keys().reset(policy, key) && known;
    }

    @Override
    public boolean block(String name, String key, Duration duration) {
        if (duration.isNegative() || duration.isZero()) {
            throw new IllegalArgumentException("A block must last for some time, and this one is " + duration);
        }
        return forEachMeaning(
                name,
                oneCaller(name, key),
                (policy, caller) -> engine.bans().block(policy, caller, duration, "the application", false));
    }

    @Override
    public boolean unblock(String name, String key) {
        return forEachMeaning(name, oneCaller(name, key), engine.keys()::unblock);
    }

    /** Refuses text that would name everybody, or nobody. */
    private String oneCaller(String name, @Nullable String key) {
        if (key == null || key.isBlank()) {
            throw new IllegalArgumentException("The key is blank.");
        }
        Expression counted = engine.enabled() ? policies.get(name).keyExpression() : null;
        if (counted != null && (counted.hasSeveralParts() || (counted.is("global") && !key.equals("global")))) {
            throw new IllegalArgumentException(
                    "The policy '" + name + "' counts by " + counted + ", so no text names one of its callers.");
        }
        return key;
    }

    /** Text that spells an address means that address too, wherever the policy can count by one. */
    private boolean forEachMeaning(String name, @Nullable String key, BiPredicate<Policy, ClientKey> action) {
        if (!engine.enabled()) {
            return true;
        }
        Policy policy = policies.get(name);
        ClientKey named = requireNonNullElse(policy.keyNamed(key, ipv6Prefix), ClientKey.NO_ADDRESS);
        Address address = key != null && named.kind() != ClientKey.Kind.ADDRESS && policy.countsAddresses()
                ? Address.parse(key.strip())
                : null;
        boolean told = action.test(policy, named);
        return (address == null
                        || action.test(policy, ClientKey.of(ClientKey.Kind.ADDRESS, address.client(ipv6Prefix))))
                && told;
    }

    @Override
    public boolean reset(String name) {
        if (!engine.enabled()) {
            return true;
        }
        Policy policy = policies.get(name);
        ClientKey caller = policy.keyOf(requestRoot());
        return caller == null || resetWhole(policy, caller);
    }

    @Override
    public List<Usage> usage(String name, @Nullable String key) {
        if (!engine.enabled()) {
            return List.of();
        }
        Policy policy = policies.get(name);
        ExpressionRoot root = currentRoot.get();
        return usage(policy, policy.orDefault(policy.keyNamed(key, ipv6Prefix), root), root);
    }

    @Override
    public List<Usage> usage(String name) {
        if (!engine.enabled()) {
            return List.of();
        }
        Policy policy = policies.get(name);
        ExpressionRoot root = requestRoot();
        return usage(policy, policy.keyOf(root), root);
    }

    private List<Usage> usage(Policy policy, @Nullable ClientKey key, ExpressionRoot root) {
        if (key == null) {
            return List.of();
        }
        return engine.keys().peekNamed(policy, key, root).figures().stream()
                .filter(status -> !status.limit().isBan())
                .map(LimitStatus::usage)
                .toList();
    }

    private ExpressionRoot requestRoot() {
        ExpressionRoot root = currentRoot.get();
        if (root.getRequest() == null) {
            throw new IllegalStateException(
                    "This thread has no request, so its caller is not known. Give the key as well. On WebFlux, only a"
                            + " controller method that returns a plain value and has @RateLimited sees its request.");
        }
        return root;
    }

    @Override
    public void invalidate(String name, String key) {
        if (!engine.enabled()) {
            return;
        }
        Policy policy = policies.get(name);
        if (policy.state().provider() == null) {
            throw new IllegalArgumentException(
                    "The policy '" + policy.name() + "' has no provider, so nothing is cached.");
        }
        policy.meaningsOf(requireNonNull(policy.keyNamed(oneCaller(name, key), ipv6Prefix)))
                .forEach(each -> engine.keys().invalidate(policy, each));
    }

    @Override
    public boolean grant(String name, String key, long amount, String grantId) {
        if (grantId.isBlank()
                || grantId.length() > LONGEST_GRANT_ID
                || amount > Rate.MAX_COUNT
                || amount < -Rate.MAX_COUNT) {
            throw new IllegalArgumentException("A grant has an id of 1 to " + LONGEST_GRANT_ID
                    + " characters, and an amount of at most " + Rate.MAX_COUNT + ".");
        }
        if (!engine.enabled()) {
            throw new IllegalStateException(
                    "Rate limiting is off, so the credits would be lost. Set ratelimit.enabled to true.");
        }
        boolean made = inAccount(name, key, (accounts, id) -> accounts.grant(id, amount, grantId));
        engine.keyStates().get(accountHolder(name, key)).forgetRefusals();
        return made;
    }

    @Override
    public long credits(String name, String key) {
        return engine.enabled() ? inAccount(name, key, Accounts::credits) : 0;
    }

    @Override
    public List<Usage> history(String name, String key) {
        return !engine.enabled()
                ? List.of()
                : inAccount(name, key, Accounts::history).stream()
                        .map(NamedPolicyLimiter::usage)
                        .toList();
    }

    private static Usage usage(Accounts.PastUsage past) {
        boolean meter = past.allowance() == Rate.MAX_COUNT;
        long unused = Math.max(0, past.allowance() - (past.used() - past.credits()));
        return new Usage(
                past.period(),
                meter ? Long.MAX_VALUE : past.allowance(),
                past.used(),
                meter ? Long.MAX_VALUE : unused,
                Ticker.instant(past.end()),
                false);
    }

    private <T> T inAccount(String name, String key, BiFunction<Accounts, Accounts.Id, T> action) {
        Policy policy = policies.get(name);
        Accounts accounts = engine.accountsOf(policy);
        if (accounts == null) {
            throw new IllegalStateException("Credits and history are kept in the database, and the policy '"
                    + policy.name() + "' is not. Set its store to jdbc.");
        }
        try {
            return action.apply(
                    accounts,
                    new Accounts.Id(policy.name(), accountHolder(name, key).digest()));
        } catch (CompletionException unanswered) {
            throw new IllegalStateException("The database did not answer. It is safe to repeat the call.", unanswered);
        }
    }

    private ClientKey accountHolder(String name, String key) {
        Policy policy = policies.get(name);
        List<ClientKey> meanings = policy.meaningsOf(requireNonNull(policy.keyNamed(oneCaller(name, key), ipv6Prefix)));
        if (meanings.size() > 1) {
            throw new IllegalArgumentException("The policy '" + name + "' counts by " + policy.keyExpression()
                    + ", so the text could name two accounts. Count it by one of them.");
        }
        return engine.keyStates().keyed(meanings.get(0));
    }

    private @Nullable PermitRequest request(String name, @Nullable String text, long cost) {
        if (!engine.enabled()) {
            return null;
        }
        Policy policy = policies.get(name);
        ClientKey key = policy.keyNamed(text, ipv6Prefix);
        ExpressionRoot root = key == null || policy.hasCostOrPlan() ? currentRoot.get() : UNUSED_ROOT;
        return policy.requestForNamed(key, cost, root, engine.keyStates());
    }
}
