package dev.ratelimit.actuate;

import dev.ratelimit.key.KeyDigest;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

/**
 * Estimates how many callers' usage went above any count, in a fixed 96 KB and within about 2%.
 *
 * <p>It is a Flajolet-Martin sketch whose cells hold the highest usage in place of a bit. A caller's digest picks one cell,
 * and each row gets half as many callers as the one before. The cells above a count are then the plain sketch of the
 * callers above it. Sketches merge by their maximum, so a caller that several instances serve counts once.
 */
final class PeakSketch {

    private static final int ROWS = 12;
    private static final int COLUMNS = 2_048;
    static final int CELLS = ROWS * COLUMNS;
    static final int BYTES = CELLS * Float.BYTES;

    private static final double MOST_CALLERS = 1e9;

    /** The bits of floats, which are in the order of their values. */
    private final AtomicIntegerArray cells = new AtomicIntegerArray(CELLS);

    void note(KeyDigest caller, long usage) {
        int row = Math.min(ROWS - 1, Long.numberOfTrailingZeros(caller.high()));
        raise(row * COLUMNS + (int) (caller.low() & (COLUMNS - 1)), (float) usage);
    }

    void raise(int cell, float usage) {
        int bits = Float.floatToRawIntBits(usage);
        if (bits > cells.get(cell)) {
            cells.accumulateAndGet(cell, bits, Math::max);
        }
    }

    float cell(int index) {
        return Float.intBitsToFloat(cells.get(index));
    }

    /** A new sketch of the callers of both. */
    PeakSketch merged(PeakSketch other) {
        PeakSketch both = new PeakSketch();
        for (int i = 0; i < CELLS; i++) {
            both.raise(i, Math.max(cell(i), other.cell(i)));
        }
        return both;
    }

    long max() {
        return (long) IntStream.range(0, CELLS).mapToDouble(this::cell).max().orElse(0);
    }

    /** The lowest count that this percentage of the callers stayed within. */
    long percentile(int percent) {
        long above = (100 - percent) * callersAbove(0) / 100;
        long low = 0;
        long high = max();
        while (low < high) {
            long middle = (low + high) / 2;
            if (callersAbove(middle) <= above) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    /** The number of callers under which the cells above the count are the most likely. */
    long callersAbove(long count) {
        int[] filled = new int[ROWS];
        for (int i = 0; i < CELLS; i++) {
            filled[i / COLUMNS] += cell(i) > (float) count ? 1 : 0;
        }
        double low = 0;
        double high = MOST_CALLERS;
        while (high - low > 0.1) {
            double middle = (low + high) / 2;
            if (likelihoodSlope(filled, middle) > 0) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return Math.round(low);
    }

    private static double likelihoodSlope(int[] filled, double callers) {
        double slope = 0;
        for (int row = 0; row < ROWS; row++) {
            double chanceOfCell = Math.pow(0.5, Math.min(row + 1, ROWS - 1)) / COLUMNS;
            slope += chanceOfCell * (filled[row] / Math.expm1(callers * chanceOfCell) - (COLUMNS - filled[row]));
        }
        return slope;
    }
}
