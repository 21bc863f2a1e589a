package dev.ratelimit.engine;

import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.OnMissingKey;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.Renewal;
import dev.ratelimit.support.Stores;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Builds a policy with the defaults. */
final class Policies {

    private final List<Rate> rates;
    private final Map<String, List<Rate>> plans = new HashMap<>();
    private Algorithm algorithm = Algorithm.SLIDING_WINDOW;
    private long burst;
    private Duration maxWait = Duration.ZERO;
    private Long concurrency;
    private double softLimit = 1;
    private Mode mode = Mode.ENFORCE;
    private DistributionOptions distribution = DistributionOptions.DEFAULT;
    private BigDecimal share = BigDecimal.ONE;

    private Policies(String limit) {
        rates = Rate.parseAllowance(limit);
    }

    static Policies of(String limit) {
        return new Policies(limit);
    }

    Policies plan(String name, String limit) {
        return with(() -> plans.put(name, Rate.parseAllowance(limit)));
    }

    Policies algorithm(Algorithm value) {
        return with(() -> algorithm = value);
    }

    Policies burst(long value) {
        return with(() -> burst = value);
    }

    Policies maxWait(long millis) {
        return with(() -> maxWait = Duration.ofMillis(millis));
    }

    Policies concurrency(long value) {
        return with(() -> concurrency = value);
    }

    Policies softLimit(double value) {
        return with(() -> softLimit = value);
    }

    Policies shadow() {
        return with(() -> mode = Mode.SHADOW);
    }

    Policies distribution(DistributionOptions value) {
        return with(() -> distribution = value);
    }

    Policies share(String value) {
        return with(() -> share = new BigDecimal(value));
    }

    private Policies with(Runnable change) {
        change.run();
        return this;
    }

    Policy build() {
        Expression key = new Expression("key", root -> null, Set.of(), Set.of(), Set.of(), false);
        Allowance own = new Allowance(rates, concurrency, Renewal.UTC);
        Map<String, Allowance> allowances = new HashMap<>();
        plans.forEach((name, ofPlan) -> allowances.put(name, own.withRates(ofPlan)));
        return new Policy(
                new PolicyDefinition(
                        Stores.freshName(),
                        own,
                        allowances,
                        algorithm,
                        burst,
                        maxWait,
                        softLimit,
                        mode,
                        distribution,
                        share,
                        false,
                        List.of(),
                        false),
                Map.of(ExpressionKind.KEY, key),
                OnMissingKey.IP,
                null);
    }
}
