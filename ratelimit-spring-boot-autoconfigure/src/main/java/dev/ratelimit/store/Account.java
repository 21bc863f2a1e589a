package dev.ratelimit.store;

import org.jspecify.annotations.Nullable;

/** Names one caller's usage of one limit. Maps look it up on every request, so it compares itself by hand. */
public record Account(String limit, Key key) {

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Account that && key.equals(that.key) && limit.equals(that.limit);
    }

    @Override
    public int hashCode() {
        return limit.hashCode() + key.hashCode();
    }
}
