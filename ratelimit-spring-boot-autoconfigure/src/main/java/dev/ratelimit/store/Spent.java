package dev.ratelimit.store;

import org.jspecify.annotations.Nullable;

/**
 * A charge that was refused, or that took the last permit.
 *
 * @param cheapest an earlier one for a smaller amount, which a refusal of a large cost must not make us forget
 */
record Spent(
        Charge charge,
        Outcome outcome,
        long learnedAt,
        @Nullable Spent cheapest) {

    static Spent of(Charge charge, Outcome outcome, long now, @Nullable Spent before) {
        Spent fresh = new Spent(charge, outcome, now, null);
        Spent earlier = before == null || before.cheapest == null ? before : before.cheapest;
        boolean stillTrue =
                earlier != null && earlier.amount() < fresh.amount() && earlier.amount() > outcome.remaining();
        return stillTrue ? new Spent(charge, outcome, now, earlier) : fresh;
    }

    /** The least that does not fit. */
    long amount() {
        return outcome.fits() ? 1 : charge.amount();
    }

    /** Whether the next charge would be refused, unless room has been made meanwhile. */
    boolean bars(Charge next, long now) {
        return now >= learnedAt
                && now - learnedAt < outcome.retryIn()
                && next.amount() >= amount()
                && next.patience() == charge.patience()
                && next.limit().count() == charge.limit().count()
                && next.limit().capacity() == charge.limit().capacity();
    }

    /** Whether a charge that it bars is so like it, and so soon after, that it need not be asked about. */
    boolean repeats(Charge next, long now) {
        return now - learnedAt < RefusalCache.TRUSTED_FOR && !outcome.fits() && next.amount() == charge.amount();
    }

    Outcome refusal(long now) {
        long age = now - learnedAt;
        return outcome.retryIn() == Outcome.NEVER
                ? new Outcome(
                        false,
                        outcome.remaining(),
                        0,
                        Outcome.NEVER,
                        outcome.at() + age,
                        outcome.resetAt(),
                        outcome.source(),
                        Receipt.NONE)
                : Outcome.refused(outcome.remaining(), outcome.retryIn() - age, outcome.at() + age, outcome.source());
    }
}
