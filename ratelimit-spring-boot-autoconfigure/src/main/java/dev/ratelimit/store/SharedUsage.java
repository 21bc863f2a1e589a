package dev.ratelimit.store;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What this instance knows of one key's usage of one limit in the shared store: the last reading, and the writes that
 * the store has yet to get. From the two it estimates the usage, in order to decide without the store.
 *
 * <p>The store is never called with its monitor held. Times are on the store's clock.
 */
final class SharedUsage {

    /** With its share, its reading and the key's digest. */
    private static final int BYTES = 208;

    /** After an outage, the other instances have written what they counted within this time. */
    private static final long RECOVERY = 1_500 * RatePeriod.MILLISECOND;

    /** A reading is too old after this time to admit more than one request on. */
    private static final long FRESH = 100 * RatePeriod.MILLISECOND;

    final LimitState state;
    final WriteBehindStore store;

    private final UsageShare share = new UsageShare();
    private final UsageShare shareOfPolicy;

    private Limit limit;
    private @Nullable CounterState reading;
    private long readAt;
    private volatile int lossesSeen;
    private @Nullable Restoration restoration;
    private List<PendingWrite> writes = List.of();

    /** The reading, with the writes and with what other instances are taken to have used meanwhile. */
    private @Nullable CounterState estimate;

    /** What other instances are taken to have used since the last reading. */
    private volatile long assumed;

    /** Until then the estimate stands, since a reading would lack what the others have yet to write. */
    private volatile long estimateUntil;

    private volatile boolean hasUnsent;

    /** Whether it is in the {@link Backlog}. */
    boolean queued;

    SharedUsage(Charge first, WriteBehindStore store, UsageShare shareOfPolicy, int lossesSeen) {
        this.state = first.state();
        this.limit = first.limit();
        this.store = store;
        this.shareOfPolicy = shareOfPolicy;
        this.lossesSeen = lossesSeen;
    }

    boolean isUnread() {
        return reading == null;
    }

    boolean hasUnsent() {
        return hasUnsent;
    }

    int bytes() {
        CounterState known = reading;
        return BYTES
                + (known == null ? 0 : known.entryBytes()) * (estimate == null ? 1 : 2)
                + 2 * PendingWrite.BYTES * Integer.highestOneBit(writes.size());
    }

    synchronized void remember(Charge charge, CounterState fresh) {
        if (charge.at < readAt && readAt - charge.at < CounterState.CLOCK_TOLERANCE) {
            return;
        }
        useLimitOf(charge);
        CounterState known = reading;
        if (known == null) {
            reading = CounterState.of(limit);
            reading.update(fresh);
        } else {
            known.advance(limit, charge.at);
            double before = known.used(limit, charge.at);
            known.update(fresh);
            if (charge.action().asks() || charge.action() == Action.SETTLE) {
                measureShare(charge, before, known.used(limit, charge.at));
            }
        }
        readAt = charge.at;
        if (assumesMuch()) {
            estimateUntil = charge.at + RECOVERY;
        } else if (charge.at >= estimateUntil) {
            estimateUntil = 0;
            estimate = null;
        }
        assumed = 0;
        raiseEstimateToReading();
    }

    /** A reading may lack what others have yet to write, but all that it does show has been used. */
    private void raiseEstimateToReading() {
        if (estimate != null && reading != null) {
            estimate.advance(limit, readAt);
            long missing = (long) (reading.used(limit, readAt) - estimate.used(limit, readAt));
            if (missing > 0) {
                estimate.apply(new Charge(Action.SETTLE, limit, state, missing), readAt, true, store);
            }
        }
    }

    @SuppressWarnings("ReferenceEquality") // It only spares the garbage collector a write.
    private void useLimitOf(Charge charge) {
        if (limit != charge.limit()) {
            limit = charge.limit();
        }
    }

    private void measureShare(Charge charge, double before, double after) {
        double own = CounterState.added(charge, charge.fits);
        double others = after - before - own;
        share.report(own);
        // A bucket that has drained tells nothing of what others put in it.
        if (before > 0 || others >= 1) {
            share.record(own, others);
            shareOfPolicy.record(own, others);
        }
    }

    /** Each instance keeps the slots that it holds, and may take any that were free. */
    private double share() {
        return limit.slots() ? 1 : share.orElse(shareOfPolicy.orElse(1));
    }

    private boolean assumesMuch() {
        return assumed > limit.capacity() / 50;
    }

    /** Whether the store cannot have heard from the other instances yet, after an outage. */
    boolean isRecovering(SharedStore shared) {
        if (assumed == 0 && estimateUntil == 0) {
            return false;
        }
        synchronized (this) {
            return (assumesMuch() && !writes.isEmpty()) || shared.now() < estimateUntil;
        }
    }

    /** Writes the result into the charge, as if the other instances kept to their shares of what follows. */
    synchronized void decide(Charge charge, long now, boolean keep) {
        useLimitOf(charge);
        double own = share();
        CounterState counter = estimate(now, own);
        PendingWrite write = take(counter, charge, now, keep);
        if (write != null) {
            long others = Math.round(write.amount / own)
                    - Math.round((write.amount - charge.amount()) / own)
                    - charge.amount();
            counter.apply(new Charge(Action.SETTLE, limit, state, others), now, true, store);
            write.expiresAt = Math.max(write.expiresAt, counter.expiresAt(limit, now));
            assumed = now < estimateUntil ? 0 : assumed + others;
        }
        charge.source = Charge.Source.LOCAL;
    }

    /**
     * Takes the charge if the key is far from its limit. With an old reading or none, only one request may be
     * unreported; with a fresh one, what this instance has earned.
     */
    synchronized boolean admitUnreported(Charge charge, long now) {
        useLimitOf(charge);
        CounterState counter = estimate(now, 1);
        counter.apply(charge, now, false, store);
        if (!charge.fits || charge.amount() > limit.capacity() / 20 || charge.remaining < limit.capacity() / 10) {
            return false;
        }
        long unreported = 0;
        for (int i = 0; i < writes.size(); i++) {
            unreported += Math.max(0, writes.get(i).net());
        }
        if (unreported > 0
                && (now - readAt > FRESH
                        || unreported + charge.amount() > share.earned(limit.capacity(), charge.remaining))) {
            return false;
        }
        take(counter, charge, now, true);
        return true;
    }

    private @Nullable PendingWrite take(CounterState counter, Charge charge, long now, boolean keep) {
        counter.apply(charge, now, keep, store);
        if (!keep || !charge.fits) {
            return null;
        }
        PendingWrite write = openWrite(counter, now);
        write.amount += charge.amount();
        write.stamp = now;
        write.expiresAt = Math.max(now + RatePeriod.SECOND, counter.expiresAt(limit, now));
        charge.issuer = write;
        return write;
    }

    /** Usage is summed over a twentieth of a period, and never across the end of a fixed window. */
    private PendingWrite openWrite(CounterState counter, long now) {
        PendingWrite last = writes.isEmpty() ? null : writes.get(writes.size() - 1);
        boolean joins = last != null
                && !last.sent
                && last.amount >= 0
                && now - last.began < limit.period().micros() / 20
                && !(counter instanceof FixedWindow && last.expiresAt < counter.stamp)
                && last.limit.equals(limit);
        return last != null && joins ? last : add(new PendingWrite(this, limit, now), now);
    }

    /** Keeps a settlement that was sent, or could not be, until {@link PendingWrite#resolve} tells which. */
    synchronized PendingWrite hold(Charge settlement, long amount, long now) {
        PendingWrite write = new PendingWrite(this, settlement.limit(), now);
        write.amount = amount;
        write.stamp = amount < 0 ? settlement.stamp : now;
        write.expiresAt = Math.max(write.stamp, now + 2 * write.limit.period().micros());
        write.sent = true;
        discardEstimate();
        return add(write, now);
    }

    private PendingWrite add(PendingWrite write, long now) {
        List<PendingWrite> kept = new ArrayList<>(writes.size() + 1);
        for (PendingWrite each : writes) {
            if (each.sent || (each.expiresAt > now && each.amount != 0)) {
                kept.add(each);
            }
        }
        kept.add(write);
        writes = kept;
        hasUnsent = true;
        return write;
    }

    void resolved(PendingWrite write, boolean written) {
        if (written) {
            writes = writes.size() == 1 && writes.get(0) == write
                    ? List.of()
                    : writes.stream().filter(other -> other != write).collect(Collectors.toCollection(ArrayList::new));
            estimate = estimateUntil == 0 ? null : estimate;
        } else {
            hasUnsent = true;
        }
    }

    void discardEstimate() {
        estimate = null;
    }

    private CounterState estimate(long now, double own) {
        CounterState counter = estimate;
        if (counter == null) {
            counter = reading == null ? CounterState.of(limit) : reading.copy(limit);
            for (PendingWrite write : writes) {
                long amount = write.amount < 0 ? write.amount : Math.round(write.net() / own);
                counter.apply(write.charge(amount), Math.min(now, Math.max(readAt, write.stamp)), true, store);
            }
            estimate = counter;
        }
        return counter;
    }

    /** What to send now, in order. Each is then on its way. */
    synchronized List<Charge> takeUnsent(long now) {
        List<Charge> unsent = new ArrayList<>(writes.size() + 1);
        if (restoration != null) {
            unsent.add(restoration);
            restoration = null;
        }
        if (!writes.isEmpty()) {
            writes.removeIf(write -> !write.sent && (write.expiresAt <= now || write.amount == 0));
        }
        for (PendingWrite write : writes) {
            if (!write.sent) {
                write.sent = true;
                unsent.add(write.charge(write.amount));
            }
        }
        hasUnsent = false;
        return unsent;
    }

    synchronized void restoreLater(Restoration unanswered) {
        restoration = requireNonNullElse(restoration, unanswered);
        hasUnsent = true;
    }

    /** Sets the reading aside to be put back, or after a flush forgets it. */
    void catchUp(List<DataLoss> losses) {
        if (losses.isEmpty() || losses.get(losses.size() - 1).number() == lossesSeen) {
            return;
        }
        synchronized (this) {
            for (DataLoss loss : losses) {
                if (loss.number() > lossesSeen
                        && loss.slots().test(state.digest().slot())) {
                    catchUp(loss);
                }
                lossesSeen = Math.max(lossesSeen, loss.number());
            }
        }
    }

    private void catchUp(DataLoss loss) {
        if (loss.deliberate()) {
            forgetReading();
        } else if (restoration != null) {
            restoration = restoration.after(loss);
        } else if (reading != null && !limit.slots()) {
            restoreLater(new Restoration(limit, state, reading.copy(limit), readAt, loss.emptiedAt()));
        }
    }

    /** The key was reset at this time. */
    synchronized void forget(long time) {
        if (readAt <= time) {
            forgetReading();
        }
        if (!writes.isEmpty()) {
            writes.removeIf(write -> (write.amount > 0 ? write.stamp : write.began) <= time && !write.sent);
        }
        estimate = null;
    }

    private void forgetReading() {
        reading = null;
        restoration = null;
        estimate = null;
        estimateUntil = 0;
        assumed = 0;
    }
}
