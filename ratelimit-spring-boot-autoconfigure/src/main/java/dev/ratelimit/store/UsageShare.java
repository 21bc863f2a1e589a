package dev.ratelimit.store;

import org.jspecify.annotations.Nullable;

/**
 * This instance's part of everybody's recent use of one key, or of all of a policy's keys. It is measured by how far
 * the usage rises between this instance's readings, and refunds count against both sides.
 */
final class UsageShare {

    private static final int FEWEST_SAMPLES = 3;

    private static final int SAMPLES_KEPT = 1_024;
    private static final double SMALLEST = 0.001;

    /** Null in a policy's own. */
    private final @Nullable UsageShare ofPolicy;

    private float own;
    private float others;
    private int samples;

    /** This instance's use since the last reading. */
    private float unmeasured;

    /** The total usage that this instance has written to the store. */
    private float reported;

    /** Whether some of the use is reservations, which can dwarf what is settled and so say nothing about shares. */
    private boolean reserves;

    /** Whether the first reading held usage that was not this instance's. It is forgotten as the samples fade. */
    private boolean usedBefore;

    UsageShare(@Nullable UsageShare ofPolicy) {
        this.ofPolicy = ofPolicy;
    }

    void noteAction(Action action) {
        reserves |= action == Action.RESERVE;
    }

    /** The store has taken this charge of this instance's. */
    void addOwn(Charge taken) {
        noteAction(taken.action());
        unmeasured += (float) taken.amount();
        reported += (float) taken.amount();
    }

    /** Takes the total usage. It is of unknown age, so it measures no share. */
    void addFirstReading(double used) {
        usedBefore = used - unmeasured >= 1;
        skipReading();
    }

    /** A reading after a grant says nothing of who has used what. */
    void skipReading() {
        unmeasured = 0;
    }

    /** Takes how much everybody has used since the last reading. {@code drained} is whether that reading has come to nothing. */
    void addReading(double rise, boolean drained) {
        double ofOthers = rise - unmeasured;

        // A bucket that has drained tells nothing of what others put in it.
        if (!drained || ofOthers >= 1) {
            record(unmeasured, ofOthers);
            if (ofPolicy != null && !reserves) {
                ofPolicy.record(unmeasured, ofOthers);
            }
        }
        unmeasured = 0;
    }

    private synchronized void record(double ownUse, double othersUse) {
        if (ownUse > 0 && ++samples == SAMPLES_KEPT) {
            own /= 2;
            others /= 2;
            samples /= 2;
            usedBefore = false;
        }
        own += (float) ownUse;
        others += (float) othersUse;
    }

    /**
     * The share to spend while the store is away. Where costs are reserved, all instances get the same, unless this
     * one alone has settled usage.
     *
     * @param unwritten this instance's use that the store has yet to get, less its refunds
     */
    double of(int instances, long unwritten) {
        if (reserves) {
            boolean othersUseIt = usedBefore || Math.abs(others) >= 1;
            boolean alone = !othersUseIt && Math.min(samples, own + Math.min(0, unwritten)) >= FEWEST_SAMPLES;
            return alone ? 1 : 1.0 / instances;
        }
        return measured(ofPolicy == null ? 1 : ofPolicy.measured(1));
    }

    /** How much may be unreported at once: a fiftieth of its own use, and at most its share of half of what is left. */
    double earned(long capacity, long left) {
        double share = measured(1);
        return Math.min(Math.min(reported, share * capacity) / 50, share * left / 2);
    }

    /** The last sample is left out: measuring always ends on an own charge, which would make every share too large. */
    private synchronized double measured(double otherwise) {
        if (Math.min(samples, own) < FEWEST_SAMPLES) {
            return otherwise;
        }
        double counted = own - own / samples;
        return Math.max(SMALLEST, counted / (counted + Math.max(0, others)));
    }
}
