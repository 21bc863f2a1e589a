package dev.ratelimit.config;

import dev.ratelimit.expression.ExpressionRoot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.ConstructorResolver;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodResolver;
import org.springframework.expression.OperatorOverloader;
import org.springframework.expression.PropertyAccessor;
import org.springframework.expression.TypeComparator;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.TypeLocator;
import org.springframework.expression.TypedValue;

/** The shared context with one call's arguments as its variables. Spring's own would rebuild a map on every call. */
record ArgumentContext(EvaluationContext shared, ExpressionRoot root) implements EvaluationContext {

    private static final Map<String, Integer> POSITIONAL = new HashMap<>();

    static {
        // A method has at most 255 parameters.
        IntStream.range(0, 255).forEach(i -> POSITIONAL.putAll(Map.of("p" + i, i, "a" + i, i)));
    }

    /** Where a variable, such as {@code email} or {@code p0}, is among these parameters; or -1. */
    static int position(String variable, List<String> parameters) {
        int named = parameters.indexOf(variable);
        int position = named >= 0 ? named : POSITIONAL.getOrDefault(variable, -1);
        return position < parameters.size() ? position : -1;
    }

    @Override
    public @Nullable Object lookupVariable(String name) {
        int position = position(name, root.argumentNames());
        return position < 0 ? null : root.argument(position);
    }

    @Override
    public void setVariable(String name, @Nullable Object value) {
        throw new UnsupportedOperationException("An expression cannot assign to #" + name);
    }

    @Override
    public TypedValue getRootObject() {
        return new TypedValue(root);
    }

    @Override
    public List<PropertyAccessor> getPropertyAccessors() {
        return shared.getPropertyAccessors();
    }

    @Override
    public List<ConstructorResolver> getConstructorResolvers() {
        return shared.getConstructorResolvers();
    }

    @Override
    public List<MethodResolver> getMethodResolvers() {
        return shared.getMethodResolvers();
    }

    @Override
    public @Nullable BeanResolver getBeanResolver() {
        return shared.getBeanResolver();
    }

    @Override
    public TypeLocator getTypeLocator() {
        return shared.getTypeLocator();
    }

    @Override
    public TypeConverter getTypeConverter() {
        return shared.getTypeConverter();
    }

    @Override
    public TypeComparator getTypeComparator() {
        return shared.getTypeComparator();
    }

    @Override
    public OperatorOverloader getOperatorOverloader() {
        return shared.getOperatorOverloader();
    }
}
