package dev.ratelimit.engine;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.KeyStates;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Bans keys, by the limit's refusal or on request, and refuses them. */
public final class Bans {

    private static final long LONGEST_WAIT_SECONDS = 2;

    private final BanList list;
    private final KeyStates states;
    private final EventQueue events;
    private final boolean shared;

    Bans(BanList list, KeyStates states, EventQueue events, boolean shared) {
        this.list = list;
        this.states = states;
        this.events = events;
        this.shared = shared;
    }

    public BanList list() {
        return list;
    }

    /** A refusal for the charge's key, if this instance knows that it is banned. */
    @Nullable
    PolicyCharge refusalOf(PolicyCharge charge) {
        Ban ban = list.isUnused() ? null : list.inForce(id(charge.policy(), charge.key()));
        if (ban == null) {
            return null;
        }
        long now = list.now();
        PolicyCharge refusal = check(charge);
        refusal.refuse(0, ban.end() == null ? Charge.NEVER : Math.max(1, ban.until() - now), now, Charge.Source.STORE);
        return refusal;
    }

    /**
     * Adds a look at the stored ban, where one could have begun on another instance a moment ago, or this instance does
     * not know them all. A policy that spares requests the round trip does without the first.
     */
    List<PolicyCharge> withChecks(List<PolicyCharge> charges, List<PolicyCharge> enforced) {
        List<PolicyCharge> all = enforced;
        for (int from = 0; shared && from < charges.size(); from = PolicyCharge.endOfPolicy(charges, from)) {
            PolicyCharge first = charges.get(from);
            PolicyDefinition policy = first.policy().definition();
            boolean bansExactly = !policy.bans().isEmpty()
                    && first.isEnforced()
                    && !policy.distribution().divided()
                    && policy.distribution().consistency() == Consistency.EXACT;
            if (bansExactly || (list.isIncomplete(policy.name()) && !first.isShadow())) {
                all = Stream.concat(all.stream(), Stream.of(check(first))).toList();
            }
        }
        return all;
    }

    private PolicyCharge check(PolicyCharge charge) {
        Limit limit = charge.policy().banLimit();
        return new PolicyCharge(
                charge.policy(),
                charge.key(),
                false,
                charge.action(),
                limit,
                states.get(charge.key()).limit(limit.name()),
                0);
    }

    /**
     * The limit has refused this charge for certain. If that earns a ban, the charge's wait becomes at least the ban's.
     */
    void offend(PolicyCharge refused) {
        List<Duration> lengths = refused.policy().definition().bans();
        if (lengths.isEmpty()
                || refused.limit().kind() != Limit.Kind.RATE
                || refused.isShadow()
                || refused.degraded()
                || refused.retryIn() == Charge.NEVER) {
            return;
        }
        long now = list.now();
        // A client that returned when a shorter ban ended would offend again. A month's quota may be raised meanwhile.
        long shortest = refused.limit().period().calendar() ? 0 : refused.retryIn();
        BanChange change = change(
                refused.policy(),
                refused.key(),
                last -> last != null && last.isInForce(now) ? null : Ban.after(last, lengths, shortest, now));
        list.applyAutomatic(change);
        Ban ban = list.inForce(change.id());
        if (ban != null && ban.until() - now > refused.retryIn()) {
            refused.refuse(refused.remaining(), ban.until() - now, refused.at(), refused.source());
        }
    }

    /**
     * Blocks a key, and tells whether the store has it.
     *
     * @param length null until it is lifted
     * @param replaces whether it also takes the place of a longer ban
     */
    public boolean block(Policy policy, ClientKey key, @Nullable Duration length, String by, boolean replaces) {
        Ban block = Ban.block(list.now(), length, by);
        return await(change(
                policy,
                key,
                present -> replaces
                        ? block
                        : present != null && present.isBlock() && present.until() >= block.until()
                                ? null
                                : block.outlasting(present)));
    }

    /** Ends any ban or block, and forgives the key. Tells whether the store has that. */
    public boolean lift(Ban.Id id) {
        long now = list.now();
        return await(new BanChange(
                id, now, present -> present == null || present.until() == 0 ? null : Ban.lifted(now), made -> {}));
    }

    /** The same, but a block stays: a captcha must not undo what an operator did. */
    boolean forgive(Policy policy, ClientKey key) {
        long now = list.now();
        return policy.definition().bans().isEmpty()
                || await(new BanChange(
                        id(policy, key),
                        now,
                        present -> present == null || present.isBlock() ? null : Ban.lifted(now),
                        made -> {}));
    }

    private BanChange change(Policy policy, ClientKey key, BanChange.Rule rule) {
        ClientKey kept = states.keyed(key).abbreviated();
        return new BanChange(id(policy, key), list.now(), rule, ban -> {
            policy.publish(DecisionEvent.BANNED, kept);
            events.add(new RateLimitEvent(
                    RateLimitEvent.Type.BANNED,
                    policy.name(),
                    kept.text(),
                    0,
                    0,
                    requireNonNullElse(ban.end(), Instant.MAX),
                    ""));
        });
    }

    private boolean await(BanChange change) {
        list.applyRequested(change);
        return change.stored()
                .completeOnTimeout(false, LONGEST_WAIT_SECONDS, TimeUnit.SECONDS)
                .join();
    }

    public Ban.Id id(Policy policy, ClientKey key) {
        return new Ban.Id(policy.name(), states.keyed(key).digest());
    }
}
