package dev.ratelimit.expression;

import java.util.List;

/** Which property an expression is, and so which of the root's names mean something in it. */
public enum Purpose {
    KEY,
    WHEN("key"),
    COST("key"),
    PLAN("key"),
    REFUND_WHEN("key", "status", "authenticated");

    @SuppressWarnings("ImmutableEnumChecker")
    final List<String> extraNames;

    Purpose(String... extraNames) {
        this.extraNames = List.of(extraNames);
    }
}
