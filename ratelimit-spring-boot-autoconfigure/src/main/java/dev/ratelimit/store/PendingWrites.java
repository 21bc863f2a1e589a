package dev.ratelimit.store;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import java.util.ArrayList;
import java.util.List;

/**
 * The usage and refunds of one key and limit that the shared store has yet to confirm, in order. Each is written exactly
 * once: it is sent again only when it is certain that the store did not get it. Guarded by its {@link SharedUsage}.
 */
final class PendingWrites {

    private static final int BYTES_PER_WRITE = 80;

    /** So that one key's writes fit in a call. */
    private static final int MOST_SENT_TOGETHER = 64;

    private final List<Write> writes = new ArrayList<>(2);

    /** Some usage, dated by the last of it; or one refund. */
    static final class Write {
        private final Limit limit;
        private final long began;
        private final long resetAt;
        private long amount;
        private long usedAt;
        private long toCredits;

        /** Whether it is on its way, or was sent and nobody knows yet whether it arrived. */
        private boolean sent;

        private Write(Limit limit, long amount, long usedAt, long resetAt) {
            this.limit = limit;
            this.began = usedAt;
            this.resetAt = resetAt;
            this.amount = amount;
            this.usedAt = usedAt;
        }

        Charge charge(LimitState state) {
            return new Charge(Action.SETTLE, limit, state, amount, 0, usedAt, resetAt, toCredits);
        }

        /** Usage is summed over a twentieth of a period, and never across the end of a window. A slot has its own time. */
        private boolean takesIn(Limit other, long now) {
            boolean hasEnd =
                    limit.algorithm() == Algorithm.FIXED_WINDOW || limit.algorithm() == Algorithm.SLIDING_COUNTER;
            return !sent
                    && amount > 0
                    && now >= usedAt
                    && now - began <= (limit.slots() ? 0 : limit.period().micros() / 20)
                    && !(hasEnd && now >= resetAt)
                    && limit.equals(other);
        }

        private boolean isVoid(long now) {
            return !sent
                    && (amount == 0
                            || (toCredits == 0
                                    && now >= resetAt
                                    && now >= usedAt + 2 * limit.period().micros()));
        }
    }

    /** Adds what this instance has counted in the store's place. */
    void addUsage(Receipt taken) {
        Write last = writes.isEmpty() ? null : writes.get(writes.size() - 1);
        if (last != null && last.takesIn(taken.limit(), taken.at())) {
            last.amount += taken.charge().amount();
            last.usedAt = taken.at();
        } else {
            add(new Write(taken.limit(), taken.charge().amount(), taken.at(), taken.resetAt()), taken.at());
        }
    }

    /** Usage that has not been sent is cancelled here, so that the store sees neither it nor its refund. */
    void addRefund(Charge refund, long now) {
        long rest = -refund.amount();
        for (Write write : writes) {
            if (!write.sent && write.amount > 0 && write.began <= refund.usedAt() && refund.usedAt() <= write.usedAt) {
                long cancelled = Math.min(rest, write.amount);
                write.amount -= cancelled;
                rest -= cancelled;
            }
        }
        Write write = new Write(refund.limit(), -rest, refund.usedAt(), refund.drainedAt());
        write.toCredits = Math.min(rest, refund.toCredits());
        add(write, now);
    }

    private void add(Write write, long now) {
        writes.add(write);
        writes.removeIf(each -> each.isVoid(now));
    }

    /** What to send now, in order. Each is then on its way. */
    List<Write> takeUnsent(long now) {
        writes.removeIf(write -> write.isVoid(now));
        List<Write> taken = new ArrayList<>(2);
        boolean usageOnItsWay = false;
        for (Write write : writes) {
            // If that usage has to be sent again, a refund that had overtaken it would find nothing to give back.
            if (taken.size() == MOST_SENT_TOGETHER || (!write.sent && write.amount < 0 && usageOnItsWay)) {
                break;
            }
            usageOnItsWay |= write.sent && write.amount > 0;
            if (!write.sent) {
                write.sent = true;
                taken.add(write);
            }
        }
        return taken;
    }

    void confirm(Write write) {
        writes.remove(write);
    }

    /** It is certain that the store did not get it. */
    void sendAgain(Write write) {
        write.sent = false;
    }

    /** Drops what a reset at this time has made void. */
    void forget(long time) {
        writes.removeIf(write -> !write.sent && write.usedAt <= time);
    }

    List<Write> all() {
        return writes;
    }

    boolean hasUnsent() {
        return writes.stream().anyMatch(write -> !write.sent);
    }

    boolean hasUnsentRefund() {
        return writes.stream().anyMatch(write -> !write.sent && write.amount < 0);
    }

    /** The usage in them, without the refunds. */
    long usage() {
        long usage = 0;
        for (int i = 0; i < writes.size(); i++) {
            usage += Math.max(0, writes.get(i).amount);
        }
        return usage;
    }

    /** The usage in them, less the refunds. */
    long net() {
        return writes.stream().mapToLong(write -> write.amount).sum();
    }

    int bytes() {
        return 48 + 2 * BYTES_PER_WRITE * Integer.highestOneBit(writes.size());
    }
}
