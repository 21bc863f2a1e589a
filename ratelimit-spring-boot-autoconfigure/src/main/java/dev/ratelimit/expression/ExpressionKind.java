package dev.ratelimit.expression;

import java.util.List;

/** Which property an expression is, and so which of the root's names mean something in it. */
public enum ExpressionKind {
    KEY,
    WHEN("key", "unknownPassword"),
    COST("key", "inputTokens", "outputTokens", "model"),
    PLAN("key"),
    PRIORITY("key"),
    REFUND_WHEN("key", "status", "authenticated", "wrongPassword");

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> extraNames;

    ExpressionKind(String... extraNames) {
        this.extraNames = List.of(extraNames);
    }

    /** The names that it may use beside those that every expression may. */
    public List<String> extraNames() {
        return extraNames;
    }
}
