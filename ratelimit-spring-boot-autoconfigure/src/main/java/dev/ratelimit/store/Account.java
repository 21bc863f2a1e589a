package dev.ratelimit.store;

import org.jspecify.annotations.Nullable;

/** Names one caller's usage of one limit. Maps look it up on every request, so it is flat and compares itself by hand. */
public record Account(String limit, long high, long low) {

    public Key key() {
        return new Key(high, low);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Account that && high == that.high && low == that.low && limit.equals(that.limit);
    }

    @Override
    public int hashCode() {
        return limit.hashCode() + Long.hashCode(high ^ low);
    }
}
