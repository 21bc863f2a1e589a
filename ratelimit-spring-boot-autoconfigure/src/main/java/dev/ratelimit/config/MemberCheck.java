package dev.ratelimit.config;

import dev.ratelimit.engine.Policy;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.StringUtils;

/** Finds a property that an argument's type lacks. At run time it would throw, and the call be counted by address. */
final class MemberCheck {

    private MemberCheck() {}

    static void check(Declaration declared, Policy policy, List<String> parameters, Class<?>[] types) {
        policy.expressions()
                .forEach((kind, expression) -> declared.read(Spelling.of(kind), expression.text(), text -> {
                    visit(new SpelExpressionParser().parseRaw(text).getAST(), parameters, types);
                    return text;
                }));
    }

    private static void visit(SpelNode node, List<String> parameters, Class<?>[] types) {
        if (node instanceof CompoundExpression && node.getChild(0) instanceof VariableReference variable) {
            int position = ArgumentContext.position(variable.toStringAST().substring(1), parameters);
            Class<?> type = position < 0 ? Object.class : types[position];
            for (int i = 1;
                    i < node.getChildCount()
                            && isExact(type)
                            && node.getChild(i) instanceof PropertyOrFieldReference property;
                    i++) {
                type = typeOf(property.getName(), type);
            }
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            visit(node.getChild(i), parameters, types);
        }
    }

    /** Whether a value is unlikely to have more properties than its declared type. */
    private static boolean isExact(Class<?> type) {
        return !Modifier.isAbstract(type.getModifiers())
                && type != Object.class
                && type != Optional.class
                && type != Class.class
                && !Map.class.isAssignableFrom(type);
    }

    private static Class<?> typeOf(String property, Class<?> owner) {
        String suffix = StringUtils.capitalize(property);
        Set<String> getters =
                new HashSet<>(List.of(property, "get" + suffix, "is" + suffix, "get" + property, "is" + property));
        Stream<Class<?>> ofMethods = Stream.of(owner.getMethods())
                .filter(method -> method.getParameterCount() == 0 && getters.contains(method.getName()))
                .map(Method::getReturnType);
        Stream<Class<?>> ofFields = Stream.of(owner.getFields())
                .filter(field -> field.getName().equals(property))
                .map(Field::getType);
        return Stream.concat(ofMethods, ofFields)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(owner.getSimpleName() + " has no public property '"
                        + property + "'. Correct the name, or add a getter."));
    }
}
