package dev.ratelimit.policy;

import java.util.Locale;

/** Policy, plan and region names match as Spring's property names do, so that environment variables can spell them. */
public final class Names {

    private Names() {}

    /** The form in which two spellings of one name are equal. */
    public static String uniform(String name) {
        return name.replace("-", "").replace("_", "").replace(" ", "").toLowerCase(Locale.ROOT);
    }
}
