package dev.ratelimit.store;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Rate;
import java.util.List;

/** Callers' credits and past usage. Every method blocks, and throws {@link CompletionException} if it gets no answer. */
public interface Accounts {

    /** One caller under one policy. */
    record Id(String policy, KeyDigest key) {}

    /**
     * What was used in one month or year.
     *
     * @param allowance the limit's count
     * @param credits how much of {@code used} credits paid for
     */
    record PastUsage(String period, long end, long allowance, long used, long credits) {}

    /** Changes the balance, unless this account has had this grant. Tells whether it did. */
    boolean grant(Id account, long amount, String grantId);

    long credits(Id account);

    /** The periods that have ended, the newest first. */
    List<PastUsage> history(Id account);

    /** A balance is never negative, and stays whole as a double. */
    static long balanceAfter(long balance, long change) {
        return Math.max(0, Math.min(Rate.MAX_COUNT, balance + change));
    }
}
