package dev.ratelimit.actuate;

import static dev.ratelimit.engine.RefusalDetails.printable;

import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** All that an operation was sent, and by whom. Each reader throws {@link IllegalArgumentException} with the reason. */
public final class Arguments {

    private static final String SELECTOR = "path";

    private final Map<String, Object> values;
    private final @Nullable Principal sender;

    Arguments(Map<String, Object> values, @Nullable Principal sender) {
        this.values = values;
        this.sender = sender;
    }

    /** Actuator lets a field of the same name replace the path's segments, but only the path gives an array. */
    String policyInPath() {
        if (values.get(SELECTOR) instanceof String[] segments && segments.length == 1) {
            return segments[0];
        }
        throw new IllegalArgumentException("Name the policy in the path alone, as in /actuator/ratelimit/search.");
    }

    /** A misspelt {@code key} would otherwise turn a change for one caller into a change for all. */
    void allowOnly(String... names) {
        for (String name : values.keySet()) {
            if (!name.equals(SELECTOR) && !List.of(names).contains(name)) {
                throw new IllegalArgumentException(
                        "'" + printable(name) + "' is not known here. Use " + String.join(", ", names) + ".");
            }
        }
    }

    @Nullable
    String text(String name) {
        if (!values.containsKey(name)) {
            return null;
        }
        if (values.get(name) instanceof String text && !text.isBlank()) {
            return text;
        }
        throw new IllegalArgumentException("'" + name + "' needs exactly one value. Give it one, or leave it out.");
    }

    <T> @Nullable T read(String name, Function<String, T> reader) {
        String text = text(name);
        try {
            return text == null ? null : reader.apply(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "'" + name + "' is '" + printable(String.valueOf(text)) + "'. " + e.getMessage(), e);
        }
    }

    /** Safe to write in a log line. */
    String sender() {
        return sender == null || !StringUtils.hasText(sender.getName()) ? "anonymous" : printable(sender.getName());
    }
}
