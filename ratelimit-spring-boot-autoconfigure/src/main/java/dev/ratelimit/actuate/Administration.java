package dev.ratelimit.actuate;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.override.NotStoredException;
import dev.ratelimit.override.OverrideChange;
import dev.ratelimit.override.OverrideSetting;
import dev.ratelimit.override.OverrideTarget;
import dev.ratelimit.override.Overrides;
import java.util.List;
import java.util.StringJoiner;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Carries out operators' changes, and logs each with who made it. */
final class Administration {

    private static final Log log = LogFactory.getLog(Administration.class);

    private final Overrides overrides;
    private final Engine engine;

    Administration(Overrides overrides, Engine engine) {
        this.overrides = overrides;
        this.engine = engine;
    }

    void change(Policy policy, @Nullable ClientKey caller, ChangeRequest request, String by) {
        OverrideTarget target = new OverrideTarget(policy.name(), caller == null ? null : caller.digest());
        if (!request.settings().isEmpty() || request.unblocks()) {
            List<String> removed = request.unblocks() ? List.of(OverrideSetting.Block.NAME) : List.of();
            apply(new OverrideChange(target, request.settings(), request.lasting(), removed, by));
        }
        if (request.resets() && caller != null) {
            if (!engine.reset(policy, caller)) {
                throw new NotStoredException(
                        "Redis is unusable, so only this instance forgot the usage. Try again once it is back.");
            }
            log.info(by + " reset the usage of rate limit " + target);
            // Tells the other instances now, rather than at the next poll.
            overrides.refresh();
        }
    }

    /** False if the target has no override. */
    boolean remove(OverrideTarget target, String by) {
        overrides.refresh();
        List<String> settings = overrides.inForce().stream()
                .filter(override -> override.target().equals(target))
                .map(override -> override.setting().name())
                .toList();
        if (!settings.isEmpty()) {
            apply(new OverrideChange(target, List.of(), null, settings, by));
        }
        return !settings.isEmpty();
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
