package dev.ratelimit.store;

/** What a charge does. The script knows these by position. */
public enum Action {
    /** Spends the amount, if it fits. */
    TAKE,
    /** Tells whether the amount would fit. */
    PEEK,
    /** Adds usage, as of the stamp if there is one. With a negative amount, gives back what was taken at the stamp. */
    SETTLE,
    /** Moves the amount that a log took at the stamp to the present. */
    RENEW,
    /** Forgets all usage. */
    RESET,
    /** Puts back usage that Redis has lost; see {@link Restoration}. */
    RESTORE;

    /** Whether its amount is recorded when it fits. */
    boolean changesUsage() {
        return this != PEEK && this != RESET;
    }

    /** Whether it can be refused. */
    public boolean asks() {
        return this == TAKE || this == PEEK;
    }
}
