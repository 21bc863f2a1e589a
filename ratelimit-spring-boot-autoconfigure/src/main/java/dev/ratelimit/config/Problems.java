package dev.ratelimit.config;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Everything that is wrong with the configuration, so that one failed start tells it all. */
public final class Problems {

    private static final int LONGEST_VALUE = 200;

    private final Set<String> found = Collections.synchronizedSet(new LinkedHashSet<>());
    private final AtomicInteger reports = new AtomicInteger();

    /** {@code cause} is whole sentences, and names the fix. Pass no value that could be a secret. */
    public void add(String where, @Nullable Object value, String cause) {
        String quoted = value == null ? "" : " = \"" + StringUtils.truncate(value.toString(), LONGEST_VALUE) + "\"";
        reports.incrementAndGet();
        found.add((where + quoted + ": " + cause).replaceAll("\\p{Cntrl}", " "));
    }

    /** The reader's result; or null, and a problem, if it throws {@link IllegalArgumentException}. */
    public <T> @Nullable T read(String where, @Nullable String value, Function<String, T> reader) {
        try {
            return value == null ? null : reader.apply(value);
        } catch (IllegalArgumentException e) {
            add(where, value, String.valueOf(e.getMessage()));
            return null;
        }
    }

    /** Repeats count too. */
    int count() {
        return reports.get();
    }

    void throwIfAny() {
        if (!found.isEmpty()) {
            throw new InvalidConfigurationException(List.copyOf(found));
        }
    }
}
