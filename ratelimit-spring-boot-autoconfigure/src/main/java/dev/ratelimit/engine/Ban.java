package dev.ratelimit.engine;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.BanCheck;
import dev.ratelimit.store.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One key's latest ban under one policy. Times are in microseconds, on the store's clock.
 *
 * @param until 0 once it has been lifted, and at most {@link BanCheck#FOREVER}
 * @param offences how often the limit has refused the key since it was last forgiven; 0 for a block by hand or from
 *     code
 * @param at when it was made, which orders it among the key's others
 */
public record Ban(long until, int offences, long at, String by) {

    /** Whose ban it is. */
    public record Id(String policy, KeyDigest key) {}

    /** With no length, it stays until it is lifted. */
    public static Ban block(long now, @Nullable Duration length, String by) {
        long micros = length == null ? BanCheck.FOREVER : TimeUnit.MICROSECONDS.convert(length);
        return new Ban(micros >= BanCheck.FOREVER - now ? BanCheck.FOREVER : now + micros, 0, now, by);
    }

    static Ban lifted(long now) {
        return new Ban(0, 0, now, "");
    }

    /** The ban that one more offence earns. It lasts for at least {@code shortest}. */
    static Ban after(@Nullable Ban last, List<Duration> lengths, long shortest, long now) {
        int earlier = last != null && now < last.until + RatePeriod.DAY ? last.offences : 0;
        long length = TimeUnit.MICROSECONDS.convert(lengths.get(Math.min(earlier, lengths.size() - 1)));
        return new Ban(now + Math.max(shortest, length), earlier + 1, now, "");
    }

    /** As a block that does not end before another ban does. */
    Ban outlasting(@Nullable Ban other) {
        return other == null || other.until <= until ? this : new Ban(other.until, 0, at, by);
    }

    public boolean isInForce(long now) {
        return now < until;
    }

    public boolean isBlock() {
        return offences == 0;
    }

    /** An offence is remembered for a day; and so is a lifting, for an instance that was cut off. */
    public long keptUntil() {
        return isBlock() ? Math.max(until, at + RatePeriod.DAY) : until + RatePeriod.DAY;
    }

    /** Null if it has no end. */
    public @Nullable Instant end() {
        return until >= BanCheck.FOREVER ? null : Ticker.instant(until);
    }

    /** The same, in order after another, whatever the clocks say. */
    Ban following(@Nullable Ban earlier) {
        return earlier == null || earlier.at < at ? this : new Ban(until, offences, earlier.at + 1, by);
    }
}
