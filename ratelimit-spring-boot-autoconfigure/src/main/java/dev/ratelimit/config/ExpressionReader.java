package dev.ratelimit.config;

import dev.ratelimit.engine.Policy;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.policy.OnMissingKey;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Reads a declaration's expressions, and joins them to its definition. */
final class ExpressionReader {

    private final ExpressionCompiler compiler;
    private final @Nullable String region;

    ExpressionReader(ExpressionCompiler compiler, @Nullable String region) {
        this.compiler = compiler;
        this.region = StringUtils.hasText(region) ? region.strip() : null;
    }

    Policy policy(Declaration declared) {
        Map<ExpressionKind, Expression> expressions = expressions(declared);
        expressions.computeIfAbsent(ExpressionKind.KEY, key -> compiler.compile("client", key, declared.name()));
        return new Policy(
                new DefinitionReader(declared, region).read(),
                expressions,
                Objects.requireNonNullElse(declared.properties().onMissingKey(), OnMissingKey.IP));
    }

    /** The expressions that are set and valid. */
    Map<ExpressionKind, Expression> expressions(Declaration declared) {
        PolicyProperties written = declared.properties();
        Map<ExpressionKind, Expression> expressions = new EnumMap<>(ExpressionKind.class);
        for (ExpressionKind kind : ExpressionKind.values()) {
            String text = switch (kind) {
                case KEY -> written.key();
                case WHEN -> written.when();
                case COST -> written.cost();
                case PLAN -> written.plan();
                case REFUND_WHEN -> written.refundWhen();
            };
            Expression expression =
                    declared.read(Spelling.of(kind), text, each -> compiler.compile(each, kind, declared.name()));
            if (expression != null) {
                expressions.put(kind, expression);
            }
        }
        return expressions;
    }

    /** Checks that every {@code #variable} is one of these parameters; {@code advice} says what to write instead. */
    static void checkVariables(Declaration declared, Policy policy, List<String> parameters, String advice) {
        policy.expressions().forEach((kind, expression) -> {
            for (String variable : expression.variables()) {
                declared.refuseIf(
                        ArgumentContext.position(variable, parameters) < 0,
                        Spelling.of(kind),
                        expression,
                        "There is no argument #" + variable + ". " + advice
                                + " The request's own values, such as ip and user, take no #.");
            }
        });
    }
}
