package dev.ratelimit.expression;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** An expression from configuration or an annotation, parsed and checked. */
public final class Expression {

    private static final Set<String> IDENTITY = Set.of("user", "client", "principal", "claim", "request");
    private static final Set<String> REQUEST =
            Set.of("ip", "ipIn", "apiKey", "route", "method", "request", "header", "param", "pathVariable");
    private static final Set<String> REQUEST_FREE = Set.of("key", "global");
    private static final Pattern POSITIONAL = Pattern.compile("[pa]([0-9]{1,3})");

    private final SpelExpression spel;
    private final Usage usage;
    private final StandardEvaluationContext shared;

    /** Where each {@code #p0} points; a name's place depends on the method. */
    private final Map<String, Integer> positions = new HashMap<>();

    Expression(SpelExpression spel, Usage usage, StandardEvaluationContext shared) {
        this.spel = spel;
        this.usage = usage;
        this.shared = shared;
        for (String variable : usage.variables) {
            Matcher positional = POSITIONAL.matcher(variable);
            if (positional.matches()) {
                positions.put(variable, Integer.parseInt(positional.group(1)));
            }
        }
    }

    /** Throws whatever the expression throws. */
    public @Nullable Object evaluate(Scope scope) {
        return spel.getValue(usage.variables.isEmpty() ? shared : new ArgumentContext(shared, scope, this), scope);
    }

    /** Where a variable is among these parameters, or -1. */
    int position(String variable, List<String> parameters) {
        int named = parameters.indexOf(variable);
        int position = named >= 0 ? named : positions.getOrDefault(variable, -1);
        return position < parameters.size() ? position : -1;
    }

    /** Its {@code #variables} that are not among these parameters. */
    public List<String> variablesMissingFrom(List<String> parameters) {
        return usage.variables.stream()
                .filter(name -> position(name, parameters) < 0)
                .toList();
    }

    /** Whether its value could change with authentication. */
    public boolean mayNeedIdentity() {
        return usage.callsOut || !Collections.disjoint(usage.names, IDENTITY);
    }

    /** Whether it reads the request, the user or a method's arguments. */
    public boolean needsCall() {
        return !usage.variables.isEmpty() || !REQUEST_FREE.containsAll(usage.names);
    }

    /** Whether it reads what only a request can tell. */
    public boolean needsRequest() {
        return !Collections.disjoint(usage.names, REQUEST);
    }

    /** The request parameters that it names. */
    public Set<String> parameters() {
        return Collections.unmodifiableSet(usage.parameters);
    }

    public boolean uses(String name) {
        return usage.names.contains(name);
    }

    /** Whether it is this name and nothing more. */
    public boolean is(String name) {
        return toString().equals(name);
    }

    /** Whether it gives the same value every time. */
    public boolean isConstant() {
        return usage.names.isEmpty() && usage.variables.isEmpty() && !usage.callsOut;
    }

    @Override
    public String toString() {
        return spel.getExpressionString();
    }
}
