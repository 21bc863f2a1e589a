package dev.ratelimit.policy;

import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A count per period, as users write it. */
public record Rate(long count, RatePeriod period) {

    /** Counts stay whole in the doubles that Redis's Lua computes with. This one means that usage is only counted. */
    public static final long MAX_COUNT = 1_000_000_000_000_000L;

    private static final long MAX_PERIOD = 366 * RatePeriod.DAY;
    private static final int MAX_TEXT = 500;
    private static final Pattern FORM =
            Pattern.compile("(?iU)\\s*([0-9]+|unlimited)\\s*(?:/|per\\b)\\s*([0-9]*)\\s*([a-z]+)\\s*");
    private static final Pattern GROUPED_DIGITS = Pattern.compile("[0-9][,._' ][0-9]{3}");

    /**
     * Parses a comma-separated list such as {@code 10/s, 1000 per hour}.
     *
     * @throws IllegalArgumentException with the cause and the fix
     */
    public static List<Rate> parseAll(String text) {
        if (text.length() > MAX_TEXT) {
            throw new IllegalArgumentException("It is longer than " + MAX_TEXT + " characters. List fewer limits.");
        }
        if (GROUPED_DIGITS.matcher(text).find()) {
            throw new IllegalArgumentException("A number has a separator in it. Write digits alone, as in 1000/h.");
        }
        Map<RatePeriod, Rate> rates = new LinkedHashMap<>();
        for (String part : text.split("[,\\r\\n]", -1)) {
            if (!part.isBlank()) {
                Rate rate = parse(part);
                Rate other = rates.put(rate.period, rate);
                if (other != null) {
                    throw new IllegalArgumentException(other + " and " + rate + " have the same period. Keep one.");
                }
            }
        }
        if (rates.isEmpty()) {
            throw new IllegalArgumentException("It is empty. Write count/period, such as 100/m.");
        }
        return List.copyOf(rates.values());
    }

    private static Rate parse(String text) {
        Matcher form = FORM.matcher(text);
        if (!form.matches()) {
            throw new IllegalArgumentException(
                    "It is not count/period. Write a whole count of 0 or more and a period, such as 100/m or 5/15m.");
        }
        BigInteger count = form.group(1).equalsIgnoreCase("unlimited")
                ? BigInteger.valueOf(MAX_COUNT)
                : new BigInteger(form.group(1));
        if (count.compareTo(BigInteger.valueOf(MAX_COUNT)) > 0) {
            throw new IllegalArgumentException("The count is too large. Use at most " + MAX_COUNT + ".");
        }
        BigInteger units = form.group(2).isEmpty() ? BigInteger.ONE : new BigInteger(form.group(2));
        return new Rate(count.longValue(), period(units, form.group(3)));
    }

    private static RatePeriod period(BigInteger units, String name) {
        RatePeriod unit = unit(name);
        if (unit.calendar()) {
            if (!units.equals(BigInteger.ONE)) {
                throw new IllegalArgumentException(
                        "Only one month or one year is a calendar period. Write days, such as 90d.");
            }
            return unit;
        }
        BigInteger micros = units.multiply(BigInteger.valueOf(unit.micros()));
        if (micros.signum() == 0 || micros.compareTo(BigInteger.valueOf(MAX_PERIOD)) > 0) {
            throw new IllegalArgumentException("The period is out of range. Use one from 1ms to 366d.");
        }
        return RatePeriod.of(micros.longValue());
    }

    private static RatePeriod unit(String name) {
        if (name.equals("M")) {
            throw new IllegalArgumentException("M could mean minute or month. Write m or month.");
        }
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "ms", "millis", "millisecond", "milliseconds" -> RatePeriod.of(RatePeriod.MILLISECOND);
            case "s", "sec", "secs", "second", "seconds" -> RatePeriod.of(RatePeriod.SECOND);
            case "m", "min", "mins", "minute", "minutes" -> RatePeriod.of(RatePeriod.MINUTE);
            case "h", "hr", "hrs", "hour", "hours" -> RatePeriod.of(RatePeriod.HOUR);
            case "d", "day", "days" -> RatePeriod.of(RatePeriod.DAY);
            case "w", "week", "weeks" -> RatePeriod.of(7 * RatePeriod.DAY);
            case "mo", "month", "months" -> RatePeriod.MONTH;
            case "y", "yr", "year", "years" -> RatePeriod.YEAR;
            default ->
                throw new IllegalArgumentException(
                        "'" + name + "' is not a unit of time. Use ms, s, m, h, d, week, month or year.");
        };
    }

    /** A caller's or a plan's rates; none for {@code unlimited}. */
    public static List<Rate> parseAllowance(String text) {
        return text.strip().equalsIgnoreCase("unlimited") ? List.of() : parseAll(text);
    }

    @Override
    public String toString() {
        return (count == MAX_COUNT ? "unlimited" : count) + "/" + period;
    }
}
