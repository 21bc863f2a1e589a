package dev.ratelimit.store;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Limit;

/** Applies a charge to its counter, and keeps the caller's {@link Accounts account} in step. Subclasses store that. */
public abstract class Bookkeeper {

    /** One caller's month or year under one limit. Its end names it. */
    public record Period(Limit limit, ClientKey caller, long start, long end) {

        public Accounts.Id account() {
            return new Accounts.Id(requireNonNull(limit.billing()).policy(), caller.digest());
        }
    }

    protected abstract long balance(Accounts.Id account);

    protected abstract void addToBalance(Accounts.Id account, long change);

    protected abstract long creditsSpentIn(Period period);

    protected abstract void addUsage(Period period, long used, long credits);

    /** The caller's billing day has changed, so the period that had this end has other dates. */
    protected abstract void move(long formerEnd, Period period);

    /** Answers the charge, and counts it if it fits and {@code mayTake} is true. Call it with the counter locked. */
    public final Receipt apply(CounterState counter, Charge given, long now, boolean mayTake) {
        Limit.Billing billing = given.limit().billing();
        if (billing == null) {
            counter.credits = 0;
            return counter.apply(given, now, mayTake, Receipt.Source.STORE);
        }
        Accounts.Id account = new Accounts.Id(billing.policy(), given.state().digest());
        boolean calendar = given.limit().period().calendar();
        Charge charge = calendar && given.toCredits() > 0 ? withinCreditsSpent(given, counter, now) : given;
        long formerEnd = (long) counter.stamp;
        counter.credits = billing.spendsCredits() ? balance(account) : 0;
        Receipt receipt = counter.apply(charge, now, mayTake, Receipt.Source.STORE);

        if (calendar && formerEnd > now && (long) counter.stamp != formerEnd) {
            move(formerEnd, periodAt(now, charge, counter, now));
        }
        if (receipt.isTaken() && receipt.credits().spent() != 0) {
            addToBalance(account, -receipt.credits().spent());
        }
        if (receipt.isTaken() && calendar && charge.amount() != 0) {
            addUsage(
                    periodAt(receipt.usedAt(), charge, counter, now),
                    charge.amount(),
                    receipt.credits().spent());
        }
        return receipt;
    }

    /** For usage that was written afterwards, the instance could only estimate what credits paid for. */
    private Charge withinCreditsSpent(Charge refund, CounterState counter, long now) {
        long spent = creditsSpentIn(periodAt(refund.usedAt(), refund, counter, now));
        return new Charge(
                refund.action(),
                refund.limit(),
                refund.state(),
                refund.amount(),
                0,
                refund.usedAt(),
                refund.drainedAt(),
                Math.min(spent, refund.toCredits()));
    }

    /** The present period ends with the counter's window, which knows the billing day even where this limit guesses. */
    private static Period periodAt(long time, Charge charge, CounterState counter, long now) {
        long counted = Math.min(time, now);
        WindowBoundary boundary = WindowBoundary.near(counted, charge.limit());
        long end = boundary.firstAfter(counted);
        return new Period(
                charge.limit(),
                charge.state().caller(),
                end - boundary.lengthAt(counted),
                end > now && counter.stamp > now ? (long) counter.stamp : end);
    }
}
