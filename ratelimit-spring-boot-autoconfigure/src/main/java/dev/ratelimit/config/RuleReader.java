package dev.ratelimit.config;

import dev.ratelimit.engine.LivePolicy;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.Expressions;
import dev.ratelimit.expression.Purpose;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.policy.OnMissingKey;
import dev.ratelimit.rule.Costs;
import dev.ratelimit.rule.Rule;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Reads a declaration's expressions, and joins them to its policy. */
final class RuleReader {

    private final Expressions parser;
    private final Expression defaultKey;
    private final @Nullable String region;

    RuleReader(Expressions parser, @Nullable String region) {
        this.parser = parser;
        this.defaultKey = parser.parse("client", Purpose.KEY);
        this.region = StringUtils.hasText(region) ? region.strip() : null;
    }

    Rule read(Declaration declared) {
        Map<Purpose, Expression> expressions = expressions(declared);
        expressions.putIfAbsent(Purpose.KEY, defaultKey);
        return new Rule(
                new LivePolicy(new PolicyReader(declared, region).read()),
                expressions,
                Objects.requireNonNullElse(declared.properties().onMissingKey(), OnMissingKey.IP));
    }

    /** Those that are set and valid. */
    Map<Purpose, Expression> expressions(Declaration declared) {
        PolicyProperties written = declared.properties();
        Map<Purpose, Expression> expressions = new EnumMap<>(Purpose.class);
        for (Purpose purpose : Purpose.values()) {
            String text = switch (purpose) {
                case KEY -> written.key();
                case WHEN -> written.when();
                case COST -> written.cost();
                case PLAN -> written.plan();
                case REFUND_WHEN -> written.refundWhen();
            };
            Expression expression = declared.read(Spelling.of(purpose), text, each -> parse(each, purpose));
            if (expression != null) {
                expressions.put(purpose, expression);
            }
        }
        return expressions;
    }

    private Expression parse(String text, Purpose purpose) {
        Expression expression = parser.parse(text, purpose);
        if (expression.isConstant()) {
            Object value = constant(expression);
            if (value instanceof String inner && variesIfUnquoted(inner, purpose)) {
                throw new IllegalArgumentException(
                        "The quotes make it one fixed text for every caller. Remove them, and write " + inner + ".");
            }
            if (purpose == Purpose.COST && Costs.of(value) < 0) {
                throw new IllegalArgumentException("It is not a whole number of 0 or more. Write one.");
            }
            if ((purpose == Purpose.WHEN || purpose == Purpose.REFUND_WHEN) && !(value instanceof Boolean)) {
                throw new IllegalArgumentException(
                        "It is neither true nor false. Write a condition, without inner quotes around it.");
            }
        }
        return expression;
    }

    /** A properties file, unlike YAML, keeps the quotes around a value. */
    private boolean variesIfUnquoted(String text, Purpose purpose) {
        try {
            Expression unquoted = parser.parse(text, purpose);
            return !unquoted.isConstant() && !unquoted.is("global");
        } catch (IllegalArgumentException plainText) {
            return false;
        }
    }

    private static @Nullable Object constant(Expression expression) {
        try {
            return expression.evaluate(new Scope(null, () -> null));
        } catch (RuntimeException e) {
            throw new IllegalArgumentException("It always fails (" + e.getMessage() + "). Correct it.", e);
        }
    }

    /** Checks that every {@code #variable} is one of these parameters; {@code advice} says what to write instead. */
    static void checkVariables(Declaration declared, Rule rule, List<String> parameters, String advice) {
        rule.expressions().forEach((purpose, expression) -> {
            for (String variable : expression.variablesMissingFrom(parameters)) {
                declared.refuseIf(
                        true,
                        Spelling.of(purpose),
                        expression,
                        "There is no argument #" + variable + ". " + advice
                                + " The request's own values, such as ip and user, take no #.");
            }
        });
    }
}
