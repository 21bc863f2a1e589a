package dev.ratelimit.actuate;

import static java.util.stream.Collectors.toMap;

import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.Spelling;
import dev.ratelimit.engine.Claim;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.LivePolicy;
import dev.ratelimit.engine.Standing;
import dev.ratelimit.engine.Terms;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.Purpose;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.override.Overrides;
import dev.ratelimit.override.PolicyOverride;
import dev.ratelimit.override.Target;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.store.Backend;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.web.Responses;
import dev.ratelimit.web.Route;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Writes the endpoint's reports. Only a caller's usage is asked of the store; the rest is known here. */
final class Reporter {

    private static final int KEYS_IN_OVERVIEW = 3;
    private static final int KEYS_IN_DETAIL = 10;
    private static final int SECONDS_A_STEP_IN_OVERVIEW = 6;

    private final Catalogue catalogue;
    private final Engine engine;
    private final Backend store;
    private final Overrides overrides;
    private final Activity activity;
    private final Callers callers;

    Reporter(
            Catalogue catalogue,
            Engine engine,
            Backend store,
            Overrides overrides,
            Activity activity,
            Callers callers) {
        this.catalogue = catalogue;
        this.engine = engine;
        this.store = store;
        this.overrides = overrides;
        this.activity = activity;
        this.callers = callers;
    }

    Report overview(Report.Instance instance, boolean admin) {
        StoreStatus status = store.status();
        Map<Rule, List<String>> paths = paths();
        return new Report.Overview(
                instance,
                new Report.Store(
                        status.type(), status.address(), status.degraded(), status.trouble(), time(status.since())),
                admin,
                catalogue.rules().all().stream()
                        .map(rule -> policy(rule, paths, KEYS_IN_OVERVIEW, SECONDS_A_STEP_IN_OVERVIEW, null))
                        .toList(),
                overrides(any -> true));
    }

    Report policy(Rule rule) {
        String name = rule.policy().name();
        return policy(
                rule,
                paths(),
                KEYS_IN_DETAIL,
                1,
                overrides(target -> target.policy().equals(name)));
    }

    private Report.Policy policy(
            Rule rule, Map<Rule, List<String>> paths, int keys, int step, @Nullable List<Report.OverrideInForce> own) {
        LivePolicy live = rule.policy();
        Terms terms = live.terms();
        Report.Configured inForce = summary(terms);
        Report.Configured configured = summary(live.configured());
        Map<String, List<String>> plans = new LinkedHashMap<>();
        terms.policy().plans().keySet().forEach(plan -> plans.put(plan, texts(terms.limits(plan))));
        return new Report.Policy(
                live.name(),
                inForce.mode(),
                inForce.limits(),
                plans,
                Spelling.of(terms.policy().algorithm()),
                String.valueOf(rule.expressions().get(Purpose.KEY)),
                paths.getOrDefault(rule, List.of()),
                configured.equals(inForce) ? null : configured,
                activity.of(live).figures(keys, step, terms.policy().concurrency() == null ? null : live.slotsInUse()),
                own);
    }

    private Map<Rule, List<String>> paths() {
        return catalogue.routes().stream().collect(toMap(Route::rule, Route::paths));
    }

    Report usage(Rule rule, Sighting caller) {
        Terms terms = rule.policy().terms();
        List<String> notes = new ArrayList<>();
        Verdict verdict = engine.peek(claim(rule, caller, notes));
        if (verdict.standings().stream().anyMatch(each -> each.outcome().degraded())) {
            notes.add("Redis is unusable, so these figures are this instance's alone.");
        }
        Mode mode = terms.policy().mode();
        if (mode != Mode.ENFORCE) {
            notes.add("The policy's mode is " + Spelling.of(mode) + ", so it refuses nobody.");
        }
        Target target = new Target(rule.policy().name(), caller.key());
        return new Report.Usage(
                target.policy(),
                caller.label(),
                caller.id(),
                verdict.allowed(),
                terms.blocks(caller.key()),
                verdict.standings().stream()
                        .filter(Standing::hasFigures)
                        .map(Reporter::usage)
                        .toList(),
                notes,
                overrides(target::equals));
    }

    private static Claim claim(Rule rule, Sighting caller, List<String> notes) {
        Expression plan = rule.expressions().get(Purpose.PLAN);
        if (plan != null && (plan.needsCall() || !caller.whole())) {
            notes.add("The caller's plan cannot be told from "
                    + (plan.needsCall() ? "outside a request" : "its id")
                    + ", so this is its usage against the policy's own limit.");
            return rule.policy().claim(caller.caller(), null, 1);
        }
        return rule.claim(caller.caller(), 1, new Scope(null, () -> null));
    }

    private static Report.LimitUsage usage(Standing standing) {
        Outcome outcome = standing.outcome();
        boolean waits = !outcome.fits() && outcome.retryIn() != Outcome.NEVER;
        return new Report.LimitUsage(
                text(standing.limit()),
                standing.limit().capacity(),
                outcome.remaining(),
                time(Ticker.instant(outcome.resetAt())),
                waits ? Responses.seconds(outcome.retryIn()) : null);
    }

    private List<Report.OverrideInForce> overrides(Predicate<Target> wanted) {
        return overrides.inForce().stream()
                .filter(override -> wanted.test(override.target()))
                .map(this::override)
                .toList();
    }

    private Report.OverrideInForce override(PolicyOverride override) {
        Target target = override.target();
        Sighting caller =
                target.key() == null ? null : callers.known(catalogue.rules().find(target.policy()), target.key());
        return new Report.OverrideInForce(
                target.policy(),
                caller == null ? null : caller.label(),
                caller == null ? null : caller.id(),
                override.setting().name(),
                override.setting().value(),
                override.by(),
                time(override.at()),
                override.until() == null ? null : time(override.until()));
    }

    private static Report.Configured summary(Terms terms) {
        return new Report.Configured(Spelling.of(terms.policy().mode()), texts(terms.limits(null)));
    }

    private static List<String> texts(List<Limit> limits) {
        return limits.stream().map(Reporter::text).toList();
    }

    private static String text(Limit limit) {
        boolean burst = limit.algorithm() == Algorithm.TOKEN_BUCKET && limit.capacity() != limit.count();
        return burst ? limit + " (burst " + limit.capacity() + ")" : limit.toString();
    }

    private static String time(Instant instant) {
        return instant.truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
