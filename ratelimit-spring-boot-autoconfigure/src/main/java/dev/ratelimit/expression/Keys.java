package dev.ratelimit.expression;

import dev.ratelimit.engine.Caller;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** Turns what a key expression gave into a caller. */
public final class Keys {

    private static final int MAX_NESTING = 4;

    /** An object that inherits {@code toString} would be a fresh key, and so a free pass, on every call. */
    private static final ClassValue<Boolean> HAS_TEXT = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class;
        }
    };

    private Keys() {}

    /**
     * Null if the key, or any part of it, is missing.
     *
     * @throws IllegalArgumentException if the value cannot be a key
     */
    public static @Nullable Caller caller(@Nullable Object value, Scope scope) {
        return caller(value, scope, 0);
    }

    private static @Nullable Caller caller(@Nullable Object wrapped, Scope scope, int depth) {
        Object value = ObjectUtils.unwrapOptional(wrapped);
        if (value == null) {
            return null;
        }
        if (value instanceof String text) {
            return text.isBlank() ? null : scope.caller(text);
        }
        if (depth == MAX_NESTING) {
            throw new IllegalArgumentException("A key's lists nest at most " + MAX_NESTING + " deep");
        }
        if (value instanceof Collection<?> || value.getClass().isArray()) {
            Object[] values = value instanceof Collection<?> list ? list.toArray() : ObjectUtils.toObjectArray(value);
            List<Caller> parts = new ArrayList<>(values.length);
            for (Object each : values) {
                Caller part = caller(each, scope, depth + 1);
                if (part == null) {
                    return null;
                }
                parts.add(part);
            }
            return parts.isEmpty() ? null : Caller.of(parts);
        }
        if (!HAS_TEXT.get(value.getClass())) {
            throw new IllegalArgumentException(value.getClass().getName() + " has no toString of its own");
        }
        return caller(value.toString(), scope, depth);
    }
}
