package dev.ratelimit.engine;

import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.KeyState;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.Notice;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.Store;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What can be done to one key without charging it: reading its usage, resetting that, and invalidating its limits. */
public final class KeyOperations {

    private final Engine engine;
    private final KeyStates keyStates;
    private final Bans bans;
    private final Store store;
    private final ScheduledExecutorService timer;

    KeyOperations(Engine engine, Store store, ScheduledExecutorService timer) {
        this.engine = engine;
        this.keyStates = engine.keyStates();
        this.bans = engine.bans();
        this.store = store;
        this.timer = timer;
    }

    /** Tells where a key stands under its plan, whatever the policy's mode, and spends nothing. */
    public Reservation peek(Policy policy, ClientKey key) {
        return peek(policy.charges(Action.PEEK, key, 1, ExpressionRoot.empty(), keyStates));
    }

    /** The same, under a given plan. */
    public Reservation peek(Policy policy, ClientKey key, @Nullable String plan) {
        EffectiveLimits limits = policy.limits();
        return peek(limits.charges(policy, Action.PEEK, key, keyStates.get(key), limits.ofPlan(plan), 1));
    }

    Reservation peek(List<PolicyCharge> prepared) {
        List<PolicyCharge> charges = PendingLimits.await(prepared);
        List<PolicyCharge> asked =
                bans.withChecks(charges, charges.get(0).limit().isUnlimited() ? List.of() : charges);
        if (!asked.isEmpty()) {
            store.apply(asked).join();
        }
        Stream<PolicyCharge> banned = Stream.concat(
                Stream.ofNullable(bans.refusalOf(charges.get(0))),
                asked.stream().filter(each -> each.limit().isBan() && !each.fits()));
        return Reservation.of(
                engine,
                List.of(),
                Stream.concat(charges.stream(), banned.limit(1)).toList());
    }

    /**
     * Forgets the key's usage under every plan, and under the configured limits too, which come back when an override
     * ends. It lifts a ban, though not a block. Slots stay with the work that holds them.
     *
     * @return whether the configured store was told
     */
    public boolean reset(Policy policy, ClientKey given) {
        ClientKey key = keyStates.keyed(given);
        KeyState state = keyStates.get(key);
        Map<String, Charge> byName = new HashMap<>();
        Stream<Limit> provided = provided(policy, key).map(Charge::limit);
        Stream.of(policy.limits().allOf(key), policy.configuredLimits().allOf(key), provided)
                .flatMap(Function.identity())
                .filter(limit -> !limit.slots() && !limit.isUnlimited())
                .forEach(limit ->
                        byName.put(limit.name(), new Charge(Action.RESET, limit, state.limit(limit.name()), 0)));
        List<Charge> charges = List.copyOf(byName.values());
        if (!charges.isEmpty()) {
            store.apply(charges).join();
        }
        return bans.forgive(policy, key) && charges.stream().noneMatch(Charge::degraded);
    }

    /** False if the key's provider has not said which limits it has, so that a reset could miss some. */
    public boolean knowsLimits(Policy policy, ClientKey key) {
        return provided(policy, key).noneMatch(PolicyCharge::isGuessed);
    }

    private Stream<PolicyCharge> provided(Policy policy, ClientKey key) {
        return policy.provider() == null
                ? Stream.empty()
                : PendingLimits.await(policy.charges(Action.PEEK, key, 1, ExpressionRoot.empty(), keyStates)).stream();
    }

    /**
     * Lifts a block or a ban, and tells whether the store has that. After a ban it also resets the usage, which is still
     * spent and would ban the key again at its next request.
     */
    public boolean unblock(Policy policy, ClientKey key) {
        Ban.Id id = bans.id(policy, key);
        Ban ban = bans.list().inForce(id);
        boolean reset = ban == null || ban.isBlock() || reset(policy, key);
        return bans.lift(id) && reset;
    }

    /** Has every instance forget the provider's answer for a key, which it keeps under this name. */
    void invalidate(Policy policy, ClientKey key, String stateName) {
        forgetEverywhere(key, stateName);
        // Again a moment later, when a transaction that made the change has committed.
        if (!timer.isShutdown()) {
            var unused = timer.schedule(
                    () -> {
                        forgetEverywhere(key, stateName);
                        engine.callbacks().execute(() -> followRenewal(policy, key));
                    },
                    1,
                    TimeUnit.SECONDS);
        }
    }

    private void forgetEverywhere(ClientKey key, String stateName) {
        keyStates.get(key).limit(stateName).forget(Long.MAX_VALUE);
        SharedStore shared = engine.sharedStore();
        if (shared != null) {
            keyStates
                    .notices()
                    .publish(new Notice(stateName, keyStates.keyed(key).digest(), shared.now()));
        }
    }

    /** Moves the stored windows to a changed billing day now, which may come before the customer's next request. */
    private void followRenewal(Policy policy, ClientKey key) {
        var unused = PendingLimits.resolve(policy.charges(Action.PEEK, key, 1, ExpressionRoot.empty(), keyStates))
                .thenAccept(charges -> charges.stream()
                        .filter(charge -> charge.limit().period().calendar())
                        .forEach(charge -> {
                            var unusedToo = store.apply(new Charge(Action.SETTLE, charge.limit(), charge.state(), 0));
                        }));
    }
}
