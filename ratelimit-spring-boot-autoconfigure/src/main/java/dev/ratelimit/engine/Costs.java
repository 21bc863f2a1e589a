package dev.ratelimit.engine;

import java.math.BigDecimal;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/** Reads and checks costs. */
public final class Costs {

    private static final int MAX_TEXT = 40;

    private Costs() {}

    /** What {@code other} becomes, rounded up, when {@code reserved} turns out to be {@code real}. */
    static long inProportion(long real, long reserved, long other) {
        if (other == reserved || reserved == 0) {
            return other == reserved ? real : other;
        }
        return BigDecimal.valueOf(real)
                .multiply(BigDecimal.valueOf(other))
                .divide(BigDecimal.valueOf(reserved), RoundingMode.CEILING)
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    /** Checks a cost that code gave. */
    static void check(long cost) {
        if (cost < 0) {
            throw new IllegalArgumentException("A cost cannot be negative, and this one is " + cost);
        }
    }

    /**
     * The cost that an expression gave, or -1 if the value is not a whole number of 0 or more. One too large for a long
     * fits no limit.
     */
    public static long of(@Nullable Object value) {
        if (value instanceof Integer || value instanceof Long) {
            return Math.max(-1, ((Number) value).longValue());
        }
        String text = value instanceof Number || value instanceof String
                ? value.toString().strip()
                : "";
        if (text.length() > MAX_TEXT) {
            return -1;
        }
        try {
            BigDecimal number = new BigDecimal(text).stripTrailingZeros();
            if (number.signum() < 0 || number.scale() > 0) {
                return -1;
            }
            return number.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0 ? Long.MAX_VALUE : number.longValue();
        } catch (NumberFormatException | ArithmeticException notANumber) {
            return -1;
        }
    }
}
