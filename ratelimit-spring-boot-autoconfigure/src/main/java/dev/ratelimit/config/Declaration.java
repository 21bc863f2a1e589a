package dev.ratelimit.config;

import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One policy as the user declared it, in properties or in an annotation.
 *
 * @param place turns a property's name into where it was written
 */
record Declaration(String name, PolicyProperties properties, UnaryOperator<String> place, Problems problems) {

    <T> @Nullable T read(String property, @Nullable String value, Function<String, T> reader) {
        return problems.read(place.apply(property), value, reader);
    }

    /** A problem with a property, if it {@code holds}. */
    void refuseIf(boolean holds, String property, @Nullable Object value, String cause) {
        if (holds) {
            problems.add(place.apply(property), value, cause);
        }
    }
}
