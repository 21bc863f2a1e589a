package dev.ratelimit.overload;

import java.util.SplittableRandom;

/**
 * Puts requests in the order in which they deserve to be served: by priority, then callers within their share before
 * those above it, then by cohort. A caller keeps its cohort for some minutes, and has the same on every instance, so a
 * journey of several calls is served whole or refused at its first. A busy caller is many journeys, and would starve in
 * a late cohort, so each of its requests draws one.
 *
 * <p>Callers are counted in a count-min sketch of two rows, which halves with time.
 */
final class Ranking {

    private static final int COHORTS = 32;
    private static final double COHORT_LIFE = 300;
    private static final int CELLS = 4_096;
    private static final int BUSY = 40;

    /** So that counts mean something where requests are rare. */
    private static final int FEWEST_BETWEEN_HALVINGS = 200;

    private final SplittableRandom random;
    private final int[] counts = new int[2 * CELLS];
    private final int[] ranks = new int[Priority.values().length * 2 * COHORTS];
    private int total;
    private int counted;
    private int callers;
    private int sinceHalving;
    private double halvedAt;

    Ranking(SplittableRandom random) {
        this.random = random;
    }

    /**
     * Where a request stands, as shares of recent requests.
     *
     * @param before those that rank before it
     * @param endOfClass those that do, or differ from it only in their cohort
     */
    record Place(double before, double endOfClass) {}

    /** Counts the request too. */
    @SuppressWarnings("EnumOrdinal") // They are declared in order of importance.
    Place place(int keyHash, Priority priority, double now) {
        if (++sinceHalving > FEWEST_BETWEEN_HALVINGS && now - halvedAt > 1) {
            halve(now);
        }
        int count = count(keyHash);
        double fairShare = (double) counted / callers;
        boolean aboveShare = count > 1.5 * fairShare + 3 * Math.sqrt(fairShare) + 5;
        double cohort = COHORTS * (count > BUSY ? random.nextDouble() : hashed(keyHash, (long) (now / COHORT_LIFE)));
        int rank = (2 * priority.ordinal() + (aboveShare ? 1 : 0)) * COHORTS + (int) cohort;
        ranks[rank]++;
        total++;
        double before = cohort % 1 * ranks[rank];
        double endOfClass = 0;
        for (int i = 0; i < rank - rank % COHORTS + COHORTS; i++) {
            before += i < rank ? ranks[i] : 0;
            endOfClass += ranks[i];
        }
        return new Place(before / total, endOfClass / total);
    }

    private int count(int keyHash) {
        int first = ++counts[(int) (CELLS * hashed(keyHash, -1))];
        callers += first == 1 ? 1 : 0;
        counted++;
        return Math.min(first, ++counts[CELLS + (int) (CELLS * hashed(keyHash, -2))]);
    }

    /** From 0 to 1, and the same for the same key and salt. */
    private static double hashed(int keyHash, long salt) {
        return new SplittableRandom((salt << Integer.SIZE) + keyHash).nextDouble();
    }

    private void halve(double now) {
        halvedAt = now;
        sinceHalving = 0;
        total = 0;
        counted = 0;
        callers = 0;
        for (int i = 0; i < ranks.length; i++) {
            ranks[i] /= 2;
            total += ranks[i];
        }
        for (int i = 0; i < counts.length; i++) {
            counts[i] /= 2;
            counted += i < CELLS ? counts[i] : 0;
            callers += i < CELLS && counts[i] > 0 ? 1 : 0;
        }
    }
}
