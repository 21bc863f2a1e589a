package dev.ratelimit.actuate;

import static java.util.stream.Collectors.toMap;

import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.config.Route;
import dev.ratelimit.config.Spelling;
import dev.ratelimit.engine.EffectiveLimits;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.sync.Overrides;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the endpoint's reports from the figures that are at hand. */
final class Reporter {

    private static final int KEYS_IN_OVERVIEW = 3;
    private static final int KEYS_IN_DETAIL = 10;

    private final ConfiguredPolicies configured;
    private final Engine engine;

    private final OverrideRows overrides;
    private final ActivityTracker activity;
    private final KeyLookup callers;
    private final Fleet fleet;

    Reporter(
            ConfiguredPolicies configured,
            Engine engine,
            Overrides overrides,
            ActivityTracker activity,
            KeyLookup callers,
            Fleet fleet) {
        this.fleet = fleet;
        this.configured = configured;
        this.engine = engine;

        this.overrides = new OverrideRows(overrides, engine.bans().list(), configured.registry(), callers);
        this.activity = activity;
        this.callers = callers;
    }

    Report overview(Report.Instance instance, boolean admin) {
        StoreStatus status = engine.storeStatus();
        Map<Policy, List<String>> paths = paths();
        Fleet.View others = fleet.look("");
        others.overview()
                .values()
                .forEach(figures -> figures.banned()
                        .forEach(caller -> callers.reported(caller.key(), caller.kind(), caller.text())));
        Report.Member self = new Report.Member(instance.name(), instance.region(), true, status.degraded(), true, 0);
        return new Report.Overview(
                Ticker.instant(engine.bans().list().now())
                        .truncatedTo(ChronoUnit.MILLIS)
                        .toString(),
                instance,
                new Report.Fleet(
                        Stream.concat(Stream.of(self), others.members().stream())
                                .sorted(Comparator.comparing(Report.Member::name))
                                .toList(),
                        note(others)),
                new Report.Store(
                        status.type(), status.address(), status.degraded(), status.failure(), time(status.since())),
                admin,
                configured.registry().all().stream()
                        .map(policy -> policy(
                                policy, paths, others.overview(), KEYS_IN_OVERVIEW, Fleet.STEP_IN_OVERVIEW, null))
                        .toList(),
                overrides.list(any -> true),
                overrides.bansInForce(any -> true).count());
    }

    private @Nullable String note(Fleet.View others) {
        if (!engine.isShared()) {
            return "Counts are kept in memory, so these are this instance's figures alone.";
        }
        if (others.withOtherSecret() > 0) {
            return "The key-secret of " + others.withOtherSecret() + " of the instances differs from this one's, so"
                    + " they share no caller's usage, overrides or bans with it.";
        }
        long missing =
                others.members().stream().filter(member -> !member.counted()).count();
        return missing > 0
                ? "The figures leave out " + missing + " of the instances, which have not reported."
                : others.failure();
    }

    Report policy(Policy policy) {
        String name = policy.name();
        return policy(
                policy,
                paths(),
                fleet.look(name).details(),
                KEYS_IN_DETAIL,
                1,
                overrides.list(target -> target.policy().equals(name)));
    }

    private Report.Policy policy(
            Policy policy,
            Map<Policy, List<String>> paths,
            Map<String, Activity> ofOthers,
            int keys,
            int step,
            @Nullable List<Report.OverrideInForce> own) {
        PolicyDefinition definition = policy.definition();
        EffectiveLimits limits = policy.state().limits();
        Report.Configured inForce = summary(limits);
        Report.Configured asConfigured = summary(policy.state().configuredLimits());
        Map<String, List<String>> plans = new LinkedHashMap<>();
        definition
                .plans()
                .keySet()
                .forEach(plan -> plans.put(plan, texts(limits.ofPlan(plan).limits())));
        Activity here = activity.of(policy).snapshot(3 * keys, step, policy);
        Activity elsewhere = ofOthers.get(policy.name());
        return new Report.Policy(
                policy.name(),
                inForce.mode(),
                inForce.limits(),
                plans,
                definition.bans().stream().map(Duration::toSeconds).toList(),
                Spelling.of(definition.algorithm()),
                policy.keyExpression().text(),
                paths.getOrDefault(policy, List.of()),
                policy.state().provider() != null,
                asConfigured.equals(inForce) ? null : asConfigured,
                figures(here, policy, keys, step),
                figures(elsewhere == null ? here : Activity.sum(List.of(here, elsewhere)), policy, keys, step),
                own);
    }

    private Report.Figures figures(Activity of, Policy policy, int keys, int step) {
        long[] totals = of.totals();
        return new Report.Figures(
                of.instances(),
                totals[0],
                totals[1],
                totals[2],
                totals[3],
                Math.round(100 * of.allowedPerSecond()) / 100.0,
                Math.round(100 * of.refusedPerSecond()) / 100.0,
                of.slotsInUse() < 0 ? null : Integer.valueOf(of.slotsInUse()),
                of.adaptiveLimit() < 0 ? null : Long.valueOf(of.adaptiveLimit()),
                new Report.History(step, of.allowed(), of.refused()),
                listed(of.busiest(), policy, keys),
                listed(of.mostRefused(), policy, keys),
                of.peaks().entrySet().stream()
                        .sorted(Map.Entry.comparingByKey())
                        .map(each -> Peaks.report(each.getKey(), each.getValue()))
                        .toList());
    }

    private List<Report.KeyCount> listed(List<Activity.Caller> top, Policy policy, int most) {
        return top.stream()
                .limit(most)
                .map(caller -> {
                    ClientKey key = caller.text().isEmpty()
                            ? callers.known(policy, caller.key())
                            : callers.reported(caller.key(), caller.kind(), caller.text());
                    return new Report.KeyCount(
                            caller.text().isEmpty() ? KeyLabels.label(key, policy) : caller.text(),
                            key.id(),
                            caller.requests());
                })
                .toList();
    }

    private Map<Policy, List<String>> paths() {
        return configured.routes().stream().collect(toMap(Route::policy, Route::paths));
    }

    Report usage(Policy policy, ClientKey caller) {
        return new UsageReporter(engine, overrides).usage(policy, caller);
    }

    private static Report.Configured summary(EffectiveLimits limits) {
        return new Report.Configured(
                Spelling.of(limits.mode()),
                limits.definition().adaptive()
                        ? List.of(PolicyDefinition.ADAPTIVE)
                        : texts(limits.ofPlan(null).limits()));
    }

    private static List<String> texts(List<Limit> limits) {
        return limits.stream().map(Reporter::text).toList();
    }

    static String text(Limit limit) {
        boolean burst = limit.algorithm() == Algorithm.TOKEN_BUCKET && limit.capacity() != limit.count();
        return burst ? limit + " (burst " + limit.capacity() + ")" : limit.toString();
    }

    static String time(Instant instant) {
        return instant.truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
