package dev.ratelimit.actuate;

import dev.ratelimit.engine.Ban;
import dev.ratelimit.engine.BanList;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.sync.OverrideTarget;
import dev.ratelimit.sync.Overrides;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists the overrides, blocks and bans in force, with their callers' names where this instance knows them. */
record OverrideRows(Overrides overrides, BanList bans, PolicyRegistry policies, KeyLookup callers) {

    static final int BANS_LISTED = 100;

    /** With the newest blocks, and after them the newest bans. */
    List<Report.OverrideInForce> list(Predicate<OverrideTarget> wanted) {
        Stream<Report.OverrideInForce> settings = overrides.inForce().stream()
                .filter(override -> wanted.test(override.target()))
                .map(override -> row(
                        override.target(),
                        override.setting().name(),
                        override.setting().value(),
                        override.by(),
                        override.at(),
                        override.until()));
        return Stream.of(settings, newest(wanted, true, Overrides.MAX_OVERRIDES), newest(wanted, false, BANS_LISTED))
                .flatMap(Function.identity())
                .toList();
    }

    private Stream<Report.OverrideInForce> newest(Predicate<OverrideTarget> wanted, boolean blocks, int most) {
        return bansInForce(wanted)
                .filter(each -> each.getValue().isBlock() == blocks)
                .sorted(Comparator.comparingLong(each -> -each.getValue().at()))
                .limit(most)
                .map(each -> {
                    Ban ban = each.getValue();
                    return row(
                            target(each.getKey()),
                            blocks ? "block" : "ban",
                            blocks ? "true" : "offence " + ban.offences(),
                            blocks ? ban.by() : "the limit",
                            Ticker.instant(ban.at()),
                            ban.end());
                });
    }

    Stream<Map.Entry<Ban.Id, Ban>> bansInForce(Predicate<OverrideTarget> wanted) {
        long now = bans.now();
        return bans.all().entrySet().stream()
                .filter(each -> each.getValue().isInForce(now) && wanted.test(target(each.getKey())));
    }

    private static OverrideTarget target(Ban.Id id) {
        return new OverrideTarget(id.policy(), id.key());
    }

    private Report.OverrideInForce row(
            OverrideTarget target, String setting, String value, String by, Instant at, @Nullable Instant until) {
        Policy policy = policies.find(target.policy());
        ClientKey caller = target.key() == null ? null : callers.known(policy, target.key());
        return new Report.OverrideInForce(
                target.policy(),
                caller == null ? null : KeyLabels.label(caller, policy),
                caller == null ? null : caller.id(),
                setting,
                value,
                by,
                Reporter.time(at),
                until == null ? null : Reporter.time(until));
    }
}
