package dev.ratelimit.policy;

import java.util.Locale;
import java.util.regex.Pattern;

/** Policy, plan and region names match as Spring's property names do, so that environment variables can spell them. */
public final class Names {

    private static final Pattern SEPARATORS = Pattern.compile("[-_\\s]");

    private Names() {}

    /** The form in which two spellings of one name are equal. */
    public static String uniform(String name) {
        return SEPARATORS.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
    }
}
