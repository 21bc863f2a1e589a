package dev.ratelimit.engine;

import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.KeyState;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.LimitState;
import dev.ratelimit.store.Notice;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.Scheduler;
import dev.ratelimit.store.Store;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What can be done to one key without charging it: reading its usage, resetting that, and invalidating its limits. */
public final class KeyOperations {

    private final Store store;
    private final KeyStates states;
    private final CallerLimits limits;
    private final Holds holds;
    private final Bans bans;
    private final Scheduler scheduler;
    private final Executor callbacks;

    KeyOperations(Acquisition.Parts parts, KeyStates states, Scheduler scheduler, Executor callbacks) {
        this.store = parts.store();
        this.limits = parts.limits();
        this.holds = parts.holds();
        this.bans = parts.bans();
        this.states = states;
        this.scheduler = scheduler;
        this.callbacks = callbacks;
    }

    /** Tells where a key stands under its plan, whatever the policy's mode, and spends nothing. */
    public CountedDecision peek(Policy policy, ClientKey key) {
        return peekNamed(policy, key, ExpressionRoot.empty());
    }

    /** Of the callers that the key can stand for, that which has the least left. */
    CountedDecision peekNamed(Policy policy, ClientKey key, ExpressionRoot root) {
        return policy.meaningsOf(key).stream()
                .map(each -> peek(policy.request(each, 1, root, states)))
                .min(Comparator.comparing(CountedDecision::allowed).thenComparing(CountedDecision::remaining))
                .orElseThrow();
    }

    /** Tells where a key stands under a given plan. */
    public CountedDecision peek(Policy policy, ClientKey given, @Nullable String plan) {
        ClientKey key = states.keyed(given);
        EnforcedAllowance ofPlan = policy.state().limits().ofPlan(plan);
        return peek(new PermitRequest(
                policy, key, states.get(key), 1, ofPlan, ExpressionRoot.empty(), PermitRequest.Basis.NAMED));
    }

    CountedDecision peek(PermitRequest request) {
        Hold hold = lookedUp(request);
        List<Charge> charges = new ArrayList<>(
                hold.charges(Action.PEEK).subList(0, hold.allowance().limits().size()));
        if (bans.mustAskStore(hold)) {
            charges.add(bans.check(request, Action.PEEK));
        }
        List<Receipt> receipts =
                charges.isEmpty() ? List.of() : store.apply(charges, true).join();
        Receipt known = bans.refusalOf(request);
        return new CountedDecision(Stream.concat(
                        receipts.stream().filter(each -> !each.limit().isBan()),
                        Stream.ofNullable(known != null ? known : Bans.refusalAmong(receipts, hold)))
                .map(receipt -> new LimitStatus(hold, receipt))
                .toList());
    }

    private PermitRequest request(Policy policy, ClientKey key) {
        return policy.request(key, 1, ExpressionRoot.empty(), states);
    }

    private Hold lookedUp(PermitRequest request) {
        limits.lookUp(request).join();
        return holds.of(request);
    }

    /**
     * Forgets the key's usage under every plan, and under the configured limits too, which come back when an override
     * ends. It lifts a ban, though not a block. Slots stay with the work that holds them.
     *
     * @return whether the configured store was told; if not, no instance forgets anything
     */
    public boolean reset(Policy policy, ClientKey key) {
        return policy.meaningsOf(key).stream().allMatch(each -> resetOne(policy, each));
    }

    private boolean resetOne(Policy policy, ClientKey given) {
        ClientKey key = states.keyed(given);
        KeyState state = states.get(key);
        Map<String, Charge> byName = new LinkedHashMap<>();
        Stream.of(
                        policy.state().limits().allOf(key),
                        policy.state().configuredLimits().allOf(key),
                        provided(policy, key).limits().stream())
                .flatMap(Function.identity())
                .filter(limit -> !limit.slots())
                .forEach(limit ->
                        byName.put(limit.name(), new Charge(Action.RESET, limit, state.limit(limit.name()), 0)));
        List<Receipt> receipts = byName.isEmpty()
                ? List.of()
                : store.apply(List.copyOf(byName.values()), true).join();
        // A shard's reset does not reach the state of the whole.
        byName.values().forEach(charge -> charge.state().forgetRefusal());
        return receipts.stream().noneMatch(Receipt::degraded) && bans.forgive(policy, key);
    }

    /** False if the key's provider has not said which limits it has, so that a reset could miss some. */
    public boolean knowsLimits(Policy policy, ClientKey key) {
        return !provided(policy, key).isGuessed();
    }

    private EnforcedAllowance provided(Policy policy, ClientKey key) {
        return policy.state().provider() == null
                ? policy.state().limits().ofPlan(null)
                : lookedUp(request(policy, key)).allowance();
    }

    /**
     * Lifts a block or a ban, and tells whether the store has that. After a ban it also resets the usage, which is still
     * spent and would ban the key again at its next request.
     */
    public boolean unblock(Policy policy, ClientKey key) {
        return policy.meaningsOf(key).stream()
                .map(each -> unblockOne(policy, each))
                .reduce(true, Boolean::logicalAnd);
    }

    private boolean unblockOne(Policy policy, ClientKey key) {
        Ban.Id id = bans.id(policy, key);
        Ban ban = bans.list().inForce(id);
        // This instance may not have heard of the ban yet.
        boolean banned = ban != null
                ? !ban.isBlock()
                : !policy.definition().bans().isEmpty()
                        && peek(policy, key).figures().stream()
                                .anyMatch(status -> status.limit().isBan());
        boolean reset = !banned || reset(policy, key);
        return bans.lift(id) && reset;
    }

    /** Has every instance forget the provider's answer for a key. */
    void invalidate(Policy policy, ClientKey key) {
        forgetEverywhere(policy, key);
        // Again a moment later, when a transaction that made the change has committed.
        var unused = scheduler.schedule(RatePeriod.SECOND, () -> {
            forgetEverywhere(policy, key);
            callbacks.execute(() -> followRenewal(request(policy, key)));
        });
    }

    private void forgetEverywhere(Policy policy, ClientKey key) {
        LimitState answer = states.get(key).limit(ProviderCache.stateName(policy.name()));
        answer.forget(Long.MAX_VALUE);
        if (bans.list().isShared()) {
            states.notices()
                    .publish(new Notice(
                            ProviderCache.stateName(policy.name()),
                            answer.digest(),
                            bans.list().now()));
        }
    }

    /** Moves the stored windows to a changed billing day now, which may come before the customer's next request. */
    private void followRenewal(PermitRequest request) {
        var unused = limits.lookUp(request)
                .thenRun(() -> limits.inForce(request).limits().stream()
                        .filter(limit -> limit.period().calendar())
                        .forEach(limit -> {
                            var unusedToo = store.apply(new Charge(
                                    Action.SETTLE, limit, request.state().limit(limit.name()), 0));
                        }));
    }
}
