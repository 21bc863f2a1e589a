package dev.ratelimit.policy;

/**
 * A limit's period: a fixed length, or a number of calendar months, whose {@code micros} are only their greatest
 * length.
 */
public record RatePeriod(long micros, int months) {

    public static final long MILLISECOND = 1_000;
    public static final long SECOND = 1_000 * MILLISECOND;
    public static final long MINUTE = 60 * SECOND;
    public static final long HOUR = 60 * MINUTE;
    public static final long DAY = 24 * HOUR;
    public static final RatePeriod MONTH = new RatePeriod(31 * DAY, 1);
    public static final RatePeriod YEAR = new RatePeriod(366 * DAY, 12);

    public static RatePeriod of(long micros) {
        return new RatePeriod(micros, 0);
    }

    public boolean calendar() {
        return months > 0;
    }

    /** The one spelling of this period, which is part of the stored format. */
    @Override
    public String toString() {
        if (calendar()) {
            return months == 1 ? "month" : "year";
        } else if (micros % DAY == 0) {
            return in(DAY, "d");
        } else if (micros % HOUR == 0) {
            return in(HOUR, "h");
        } else if (micros % MINUTE == 0) {
            return in(MINUTE, "m");
        }
        return micros % SECOND == 0 ? in(SECOND, "s") : in(MILLISECOND, "ms");
    }

    private String in(long unit, String symbol) {
        return micros == unit ? symbol : micros / unit + symbol;
    }
}
