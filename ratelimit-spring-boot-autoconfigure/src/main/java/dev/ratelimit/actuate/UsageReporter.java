package dev.ratelimit.actuate;

import dev.ratelimit.config.Spelling;
import dev.ratelimit.engine.CountedDecision;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.LimitStatus;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.store.Accounts;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.sync.OverrideTarget;
import dev.ratelimit.web.Responses;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;

/** Writes the report of one caller, for which it asks the store. */
record UsageReporter(Engine engine, OverrideRows overrides) {

    Report usage(Policy policy, ClientKey caller) {
        List<String> notes = new ArrayList<>();
        CountedDecision peek = knowsPlan(policy, caller, notes)
                ? engine.keys().peek(policy, caller)
                : engine.keys().peek(policy, caller, null);
        if (peek.figures().stream().anyMatch(status -> status.receipt().degraded())) {
            notes.add(engine.storeStatus().name() + " is unusable, so these figures are this instance's alone.");
        }
        if (peek.figures().stream().anyMatch(LimitStatus::isGuessed)) {
            notes.add("The caller's own limits could not be looked up, so those shown are a guess.");
        }
        if (policy.mode() != Mode.ENFORCE) {
            notes.add("The policy's mode is " + Spelling.of(policy.mode()) + ", so it refuses nobody.");
        }
        OverrideTarget target = new OverrideTarget(policy.name(), caller.digest());
        return new Report.Usage(
                target.policy(),
                KeyLabels.label(caller, policy),
                caller.id(),
                caller.hasWholeText(),
                peek.allowed(),
                peek.figures().stream().anyMatch(status -> status.limit().isBan()),
                peek.figures().stream()
                        .map(LimitStatus::receipt)
                        .filter(receipt ->
                                receipt.hasFigures() && !receipt.limit().isBan())
                        .map(UsageReporter::usage)
                        .toList(),
                peek.figures().stream()
                        .mapToLong(status -> status.receipt().credits().balance())
                        .max()
                        .orElse(0),
                history(policy, caller, notes),
                notes,
                overrides.list(target::equals));
    }

    private List<Report.PastUsage> history(Policy policy, ClientKey caller, List<String> notes) {
        Accounts accounts = engine.accountsOf(policy);
        try {
            return accounts == null
                    ? List.of()
                    : accounts.history(new Accounts.Id(policy.name(), caller.digest())).stream()
                            .map(UsageReporter::past)
                            .toList();
        } catch (CompletionException unanswered) {
            notes.add("The database did not answer, so past periods are not shown.");
            return List.of();
        }
    }

    private static boolean knowsPlan(Policy policy, ClientKey caller, List<String> notes) {
        Expression plan = policy.expressions().get(ExpressionKind.PLAN);
        if (plan != null && (plan.needsCall() || !caller.hasWholeText())) {
            notes.add("The caller's plan cannot be told from " + (plan.needsCall() ? "outside a request" : "its id")
                    + ", so this is its usage against the policy's own limit.");
            return false;
        }
        return true;
    }

    private static Report.LimitUsage usage(Receipt receipt) {
        boolean waits = !receipt.fits() && receipt.retryIn() != Receipt.NEVER;
        return new Report.LimitUsage(
                Reporter.text(receipt.limit()),
                receipt.limit().capacity(),
                receipt.used(),
                receipt.remaining(),
                Reporter.time(Ticker.instant(receipt.resetAt())),
                waits ? Responses.seconds(receipt.retryIn()) : null);
    }

    private static Report.PastUsage past(Accounts.PastUsage usage) {
        return new Report.PastUsage(
                usage.period(),
                Reporter.time(Ticker.instant(usage.end())),
                usage.allowance(),
                usage.used(),
                usage.credits());
    }
}
