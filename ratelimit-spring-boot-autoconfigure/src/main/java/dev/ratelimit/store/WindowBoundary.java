package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;

/**
 * An edge between two fixed windows, with the lengths of the windows on either side. Lua has no calendar, so an
 * instance sends the edge nearest its own time, and Redis's clock picks the side.
 */
public record WindowBoundary(long at, long before, long after) {

    /** Weeks start on Monday, and this is the first. */
    private static final LocalDate FIRST_DAY = LocalDate.of(1970, 1, 5);

    public static WindowBoundary near(long now, Limit limit) {
        RatePeriod period = limit.period();
        ZoneId zone = limit.zone();
        if (period.micros() % RatePeriod.DAY != 0) {
            int offset = zone.getRules().getOffset(Ticker.instant(now)).getTotalSeconds();
            return new WindowBoundary(-offset * RatePeriod.SECOND, period.micros(), period.micros());
        }
        LocalDate today = LocalDate.ofInstant(Ticker.instant(now), zone);
        ChronoUnit unit = period.month() ? ChronoUnit.MONTHS : ChronoUnit.DAYS;
        long length = period.month() ? 1 : period.micros() / RatePeriod.DAY;
        LocalDate first = period.month()
                ? today.withDayOfMonth(1)
                : today.minusDays(Math.floorMod(FIRST_DAY.until(today, unit), length));
        long start = midnight(first, zone);
        long end = midnight(first.plus(length, unit), zone);
        return now - start < end - now
                ? new WindowBoundary(start, start - midnight(first.minus(length, unit), zone), end - start)
                : new WindowBoundary(end, end - start, midnight(first.plus(2 * length, unit), zone) - end);
    }

    private static long midnight(LocalDate day, ZoneId zone) {
        return day.atStartOfDay(zone).toEpochSecond() * RatePeriod.SECOND;
    }

    long lengthAt(long now) {
        return now < at ? before : after;
    }

    long firstAfter(long now) {
        long length = lengthAt(now);
        return at + (Math.floorDiv(now - at, length) + 1) * length;
    }
}
