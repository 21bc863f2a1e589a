package dev.ratelimit.store;

/** This instance's part of everybody's recent use, measured by how far usage rises between its own charges. */
final class UsageShare {

    private static final int FEWEST_SAMPLES = 3;
    private static final int SAMPLES_KEPT = 1_024;
    private static final double SMALLEST = 0.001;

    private float own;
    private float others;
    private int samples;

    /** All that this instance has reported, whether or not it told anything about the others. */
    private float reported;

    synchronized void report(double ownUse) {
        reported += (float) ownUse;
    }

    /** How much may be unreported at once: a fiftieth of its own use, and at most its share of half of what is left. */
    synchronized double earned(long capacity, long left) {
        double share = orElse(1);
        return Math.min(Math.min(reported, share * capacity) / 50, share * left / 2);
    }

    synchronized void record(double ownUse, double othersUse) {
        if (ownUse > 0 && ++samples == SAMPLES_KEPT) {
            own /= 2;
            others /= 2;
            samples /= 2;
        }
        own += (float) ownUse;
        others += (float) othersUse;
    }

    /** The last sample is left out: measuring always ends on an own charge, which would make every share too large. */
    synchronized double orElse(double unmeasured) {
        if (samples < FEWEST_SAMPLES) {
            return unmeasured;
        }
        double counted = own - own / samples;
        return Math.max(SMALLEST, counted / (counted + Math.max(0, others)));
    }
}
