package dev.ratelimit.actuate;

import dev.ratelimit.engine.Ban;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.sync.NotStoredException;
import dev.ratelimit.sync.OverrideChange;
import dev.ratelimit.sync.OverrideTarget;
import dev.ratelimit.sync.Overrides;
import dev.ratelimit.sync.Poller;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Carries out operators' changes, and logs each with who made it. */
final class Administration {

    private static final Log log = LogFactory.getLog(Administration.class);

    /** Either name removes either. */
    private static final Set<String> BAN_SETTINGS = Set.of("block", "ban");

    private final Poller poller;
    private final Overrides overrides;
    private final Engine engine;

    Administration(Poller poller, Engine engine) {
        this.poller = poller;
        this.overrides = poller.overrides();
        this.engine = engine;
    }

    void change(Policy policy, @Nullable ClientKey caller, ChangeRequest request, String by) {
        OverrideTarget target = new OverrideTarget(policy.name(), caller == null ? null : caller.digest());
        if (request.resets() && caller != null) {
            requireKnownLimits(policy, caller);
        }
        if (!request.settings().isEmpty()) {
            apply(new OverrideChange(target, request.settings(), request.lasting(), List.of(), by));
        }
        if (request.blocks() && caller != null) {
            String lasting = request.lasting() == null ? "" : " for " + request.lasting();
            changeBan(
                    () -> engine.bans().block(policy, caller, request.lasting(), by, true),
                    target,
                    "block true" + lasting,
                    by);
        } else if (request.unblocks() && caller != null) {
            // Under a new limit the usage so far still counts.
            BooleanSupplier lift = request.settings().isEmpty()
                    ? () -> engine.keys().unblock(policy, caller)
                    : () -> policy.meaningsOf(caller).stream()
                            .allMatch(each -> engine.bans().lift(engine.bans().id(policy, each)));
            changeBan(lift, target, "any block removed", by);
        }
        if (request.resets() && caller != null) {
            if (!engine.keys().reset(policy, caller)) {
                throw new NotStoredException(
                        engine.storeStatus().name() + " did not confirm the reset. Try again once it is back.");
            }
            log.info(by + " reset the usage of rate limit " + target);
            // Tells the other instances now, rather than at the next poll.
            poller.refresh();
        }
    }

    private void requireKnownLimits(Policy policy, ClientKey caller) {
        if (engine.keys().knowsLimits(policy, caller)) {
            return;
        }
        throw caller.kind() == ClientKey.Kind.DIGEST
                ? new IllegalArgumentException("This instance has not seen that caller, so it cannot ask the provider"
                        + " which limits to reset. Give the key itself.")
                : new NotStoredException("The provider has not said which limits this caller has. Try again.");
    }

    /** Removes one of the target's settings, or with null all of them. False if there is none. */
    boolean remove(
            OverrideTarget target,
            @Nullable Policy policy,
            @Nullable ClientKey caller,
            @Nullable String setting,
            String by) {
        poller.refresh();
        List<String> settings = overrides.inForce().stream()
                .filter(override -> override.target().equals(target))
                .map(override -> override.setting().name())
                .filter(name -> setting == null || name.equals(setting))
                .toList();
        if (!settings.isEmpty()) {
            apply(new OverrideChange(target, List.of(), null, settings, by));
        }
        if (caller == null || (setting != null && !BAN_SETTINGS.contains(setting))) {
            return !settings.isEmpty();
        }
        boolean found = !settings.isEmpty();
        for (ClientKey each : policy == null ? List.of(caller) : policy.meaningsOf(caller)) {
            Ban.Id id = new Ban.Id(target.policy(), each.digest());
            if (engine.bans().list().inForce(id) != null) {
                found = true;
                changeBan(
                        () -> policy == null
                                ? engine.bans().lift(id)
                                : engine.keys().unblock(policy, each),
                        target,
                        "any block removed",
                        by);
            }
        }
        return found;
    }

    private void changeBan(BooleanSupplier change, OverrideTarget target, String what, String by) {
        boolean stored = change.getAsBoolean();
        log.info(by + " changed rate limit " + target + ": " + what);
        if (!stored) {
            throw new NotStoredException(engine.storeStatus().name()
                    + " did not confirm the change. This instance follows it, and will tell the others when it can.");
        }
    }

    private void apply(OverrideChange change) {
        StringJoiner what = new StringJoiner("; ", " rate limit " + change.target() + ": ", "");
        String lasting = change.lasting() == null ? "" : " for " + change.lasting();
        change.settings().forEach(setting -> what.add(setting.name() + " " + setting.value() + lasting));
        change.removed().forEach(name -> what.add("any " + name + " removed"));
        try {
            overrides.apply(change);
        } catch (NotStoredException unconfirmed) {
            // Redis may have stored it all the same.
            log.warn(change.by() + " tried to change" + what + ". " + unconfirmed.getMessage());
            throw unconfirmed;
        }
        log.info(change.by() + " changed" + what);
    }
}
