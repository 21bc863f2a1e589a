package dev.ratelimit.config;

import java.util.Locale;

/** How users write things in configuration. */
public final class Spelling {

    private Spelling() {}

    /** Such as {@code token-bucket}. */
    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
