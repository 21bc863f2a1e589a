package dev.ratelimit.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.LimitProvider;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.ProviderSettings;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.policy.Names;
import dev.ratelimit.policy.OnMissingKey;
import dev.ratelimit.policy.PolicyDefinition;
import java.time.Duration;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/** Reads a declaration's expressions, and joins them to its definition. */
final class ExpressionReader {

    private static final Pattern BARE_PRIORITY = Pattern.compile("(?i)\\s*(?:critical|normal|low)\\s*");

    private final ExpressionCompiler compiler;
    private final ListableBeanFactory beans;
    private final RateLimitProperties settings;

    ExpressionReader(ConfigurableListableBeanFactory beans, RateLimitProperties settings) {
        this.compiler = new ExpressionCompiler(beans);
        this.beans = beans;
        this.settings = settings;
    }

    Policy policy(Declaration declared) {
        Map<ExpressionKind, Expression> expressions = expressions(declared);
        PolicyDefinition definition = new DefinitionReader(declared, settings).read();
        // Shedding must come before authentication, whose cost it is there to save.
        expressions.computeIfAbsent(
                ExpressionKind.KEY,
                key -> compiler.compile(definition.adaptive() ? "ip" : "client", key, declared.name()));
        declared.refuseIf(
                !definition.bans().isEmpty()
                        && requireNonNull(expressions.get(ExpressionKind.KEY)).is("global"),
                "ban",
                Values.joined(declared.properties().ban()),
                "Under key global it would ban everybody at once. Remove it.");
        return new Policy(
                definition,
                expressions,
                Objects.requireNonNullElse(declared.properties().onMissingKey(), OnMissingKey.IP),
                provider(declared));
    }

    private @Nullable ProviderSettings provider(Declaration declared) {
        PolicyProperties written = declared.properties();
        Duration ttl =
                declared.read("provider-ttl", written.providerTtl(), text -> Values.duration(text, Duration.ofDays(1)));
        declared.refuseIf(
                ttl != null && ttl.toSeconds() < 1,
                "provider-ttl",
                written.providerTtl(),
                "It is too short. Use 1s or more.");
        declared.refuseIf(
                written.provider() == null && ttl != null,
                "provider-ttl",
                written.providerTtl(),
                "There is no provider. Set one, or remove this.");
        String name = declared.read("provider", written.provider(), this::providerName);
        // The bean is fetched at the first look-up, since it may itself depend on the limiter.
        return name == null
                ? null
                : new ProviderSettings(
                        SingletonSupplier.of(() -> beans.getBean(name, LimitProvider.class)),
                        requireNonNullElse(ttl, Duration.ofSeconds(30)));
    }

    private String providerName(String written) {
        String name = StringUtils.trimLeadingCharacter(written.strip(), '@');
        List<String> known =
                List.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, LimitProvider.class, true, false));
        return known.stream()
                .filter(each -> Names.uniform(each).equals(Names.uniform(name)))
                .min(Comparator.comparing(each -> !each.equals(name)))
                .orElseThrow(
                        () -> new IllegalArgumentException("There is no LimitProvider bean of that name. Define one"
                                + (known.isEmpty() ? "." : ", or use one of: " + String.join(", ", known) + ".")));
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
                case PRIORITY ->
                    written.priority() != null
                                    && BARE_PRIORITY.matcher(written.priority()).matches()
                            ? "'" + written.priority() + "'"
                            : written.priority();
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
