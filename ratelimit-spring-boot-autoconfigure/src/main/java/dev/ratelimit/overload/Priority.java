package dev.ratelimit.overload;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The lowest is shed first. */
public enum Priority {
    CRITICAL,
    NORMAL,
    LOW;

    /** Anything that names none of them is normal. */
    public static Priority of(@Nullable Object value) {
        return switch (String.valueOf(value).strip().toLowerCase(Locale.ROOT)) {
            case "critical" -> CRITICAL;
            case "low" -> LOW;
            default -> NORMAL;
        };
    }
}
