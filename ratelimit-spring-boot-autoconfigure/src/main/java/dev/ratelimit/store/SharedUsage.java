package dev.ratelimit.store;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What this instance knows of one key's usage of one limit in the shared store.
 *
 * <p>It always holds that everything which this instance has admitted is either in its last reading or among its
 * pending writes. A pending write is sent until the store has it, and a reading is put back if the store has lost it.
 * So no usage is lost while the instance runs.
 *
 * <p>The store is never called with its monitor held. Times are on the store's clock.
 */
final class SharedUsage {

    /** With its share, its reading and the key's digest. */
    private static final int BYTES = 208;

    /** After an outage, the other instances have written what they counted within this time. */
    private static final long CATCH_UP = 1_500 * RatePeriod.MILLISECOND;

    /** A reading is too old after this time to admit more than one request on. */
    private static final long FRESH = 100 * RatePeriod.MILLISECOND;

    /** Who decides for the key. */
    private enum Phase {
        /** The store, whenever it answers. Each reading replaces the estimate. */
        SHARED,
        /** The estimate, which assumes much use by others, until the store has confirmed this instance's writes. */
        CUT_OFF,
        /** Still the estimate, for {@link SharedUsage#CATCH_UP}, since a reading would lack the others' writes. */
        CATCHING_UP
    }

    final LimitState state;
    final SharedStore store;
    private final UsageShare share;
    private Limit limit;

    private @Nullable CounterState reading;
    private long readAt;
    private long readOrder;
    private long readGeneration;
    private History.@Nullable Note note;

    private @Nullable PendingWrites writes;
    private @Nullable Estimate estimate;
    private volatile Phase phase = Phase.SHARED;
    private long caughtUpAt;

    /** Whether it may have something to send. It spares most requests the monitor. */
    private volatile boolean mayHaveUnsent;

    /** Whether it is in the {@link Backlog}. */
    boolean queued;

    SharedUsage(LimitState state, Limit limit, SharedStore store, UsageShare ofPolicy) {
        this.state = state;
        this.limit = limit;
        this.store = store;
        this.share = new UsageShare(ofPolicy);
    }

    boolean isUnread() {
        return reading == null;
    }

    /** Whether the store has lately answered for this key, which is then likely to be needed again soon. */
    synchronized boolean isBusy(long now) {
        return now - readAt <= FRESH;
    }

    boolean mayHaveUnsent() {
        return mayHaveUnsent;
    }

    /** Takes the store's answer to a charge, and to the write that the charge was, if any. */
    synchronized void remember(Receipt receipt, Reading fresh, PendingWrites.@Nullable Write confirmed) {
        if (confirmed != null) {
            writes().confirm(confirmed);
        }
        forgetIfFlushed();
        if (receipt.isTaken()) {
            share.addOwn(receipt.charge());
        }
        // Without a note, the store has not put back the last reading, which must then be kept.
        if (fresh.order() > readOrder && (fresh.note() != null || !isLostIn(fresh.generation()))) {
            replaceReading(receipt, fresh);
        }
        if (phase == Phase.CUT_OFF) {
            caughtUpAt = receipt.at() + CATCH_UP;
            phase = Phase.CATCHING_UP;
        }
        if (estimate != null && phase == Phase.CATCHING_UP && receipt.at() < caughtUpAt) {
            estimate.raiseTo(fresh.usage(), limit, receipt.at());
        } else if (estimate != null) {
            dropEstimate();
        }
    }

    private void replaceReading(Receipt receipt, Reading fresh) {
        useLimitOf(receipt.charge());
        long at = receipt.at();
        if (reading == null) {
            reading = CounterState.of(limit);
            share.addFirstReading(fresh.usage().used(limit, at));
        } else if (fresh.usage().credits > reading.credits) {
            reading = CounterState.of(limit);
            share.skipReading();
        } else {
            reading.advance(limit, at);
            double before = reading.used(limit, at);
            long creditsSpent = reading.credits - fresh.usage().credits;
            share.addReading(
                    fresh.usage().used(limit, at) - before + (double) creditsSpent,
                    before <= 0 && reading.credits == 0);
        }
        reading.update(fresh.usage());
        readAt = at;
        readOrder = fresh.order();
        readGeneration = Math.max(readGeneration, fresh.generation());
        note = fresh.note();
        state.keepFor(reading.expiresAt(limit, at) - at);
    }

    @SuppressWarnings("ReferenceEquality") // It only spares the garbage collector a write.
    private void useLimitOf(Charge charge) {
        if (limit != charge.limit()) {
            limit = charge.limit();
        }
    }

    /** Whether the store has yet to hear from the other instances, after an outage. */
    boolean isCatchingUp() {
        if (phase == Phase.SHARED) {
            return false;
        }
        synchronized (this) {
            return phase == Phase.CUT_OFF ? writes().usage() > 0 : store.now() < caughtUpAt;
        }
    }

    /** Decides in the store's place, as if the other instances kept to their shares of what is left. */
    synchronized Receipt decide(Charge charge, long now, boolean mayTake) {
        useLimitOf(charge);
        Receipt receipt = estimate(now).apply(charge, now, mayTake, Receipt.Source.LOCAL);
        if (receipt.isTaken()) {
            addWrite(receipt);
            share.noteAction(charge.action());
            assumeOthers(charge.amount(), now, now);
        }
        return receipt;
    }

    /**
     * Takes the charge if the key is far from its limit, and is null if not. With an old reading or none, only one
     * request may be unreported; with a fresh one, what this instance has earned.
     */
    synchronized @Nullable Receipt admitUnreported(Charge charge, long now) {
        useLimitOf(charge);
        if (!limit.isMeter()) {
            Receipt look = estimate(now).apply(charge, now, false, Receipt.Source.STORE);
            long left = look.left() - charge.amount();
            long unreported = writes().usage();
            boolean earned = isBusy(now) && unreported + charge.amount() <= share.earned(limit.capacity(), left);
            if (!look.fits()
                    || charge.amount() > limit.capacity() / 20
                    || left < limit.capacity() / 10
                    || (unreported > 0 && !earned)) {
                return null;
            }
        }
        Receipt receipt = estimate(now).apply(charge, now, true, Receipt.Source.STORE);
        share.noteAction(charge.action());
        if (receipt.isTaken()) {
            addWrite(receipt);
        }
        return receipt;
    }

    /** Keeps a debt or a refund until the store has it. */
    synchronized Receipt settle(Charge charge, long now) {
        useLimitOf(charge);
        boolean cutOff = phase != Phase.SHARED || !store.isUsable(state.digest());
        if (cutOff && charge.amount() < 0) {
            // The others' part is the newest in a bucket, so it comes off first.
            assumeOthers(charge.amount(), charge.usedAt(), now);
        }
        Receipt receipt = charge.amount() > 0 || estimate != null
                ? estimate(now).apply(charge, now, true, Receipt.Source.LOCAL)
                : Receipt.of(charge, Receipt.Outcome.TAKEN, Receipt.Source.LOCAL, 0, now, now);
        if (cutOff && charge.amount() > 0) {
            assumeOthers(charge.amount(), now, now);
        }
        addWrite(receipt);
        return receipt;
    }

    private void addWrite(Receipt taken) {
        if (taken.charge().amount() < 0) {
            writes().addRefund(taken.charge(), taken.at());
        } else {
            writes().addUsage(taken);
        }
        mayHaveUnsent = true;
        state.keepFor(Math.max(limit.period().micros(), taken.resetAt() - taken.at()));
    }

    /** Each instance keeps the slots that it holds, and may take any that were free. */
    private void assumeOthers(long amount, long time, long now) {
        double own = limit.slots() || limit.isMeter() ? 1 : share.of(store.instances(), writes().net());
        estimate(now).assumeOthers(limit, state, amount, time, own, now);
        if (phase == Phase.SHARED && estimate(now).assumesMuch(limit)) {
            phase = Phase.CUT_OFF;
        }
    }

    private Estimate estimate(long now) {
        forgetIfFlushed();
        if (estimate == null) {
            estimate = new Estimate(reading == null ? CounterState.of(limit) : reading.copy(limit));
            for (PendingWrites.Write write : writes().all()) {
                estimate.apply(write.charge(state), now, true, Receipt.Source.LOCAL);
            }
        }
        return estimate;
    }

    private void dropEstimate() {
        estimate = null;
        phase = Phase.SHARED;
    }

    private PendingWrites writes() {
        if (writes == null) {
            writes = new PendingWrites();
        }
        return writes;
    }

    /** The writes to send now, in order. */
    synchronized List<PendingWrites.Write> takeUnsent(long now) {
        List<PendingWrites.Write> taken = writes().takeUnsent(now);
        mayHaveUnsent = writes().hasUnsent();
        return taken;
    }

    /** A reservation must not end in the store before its refund is there, or its whole cost would look settled. */
    boolean awaitsRefund() {
        return limit.countsReservations()
                && state.key().usages().anyMatch(other -> !other.limit.countsReservations() && other.hasUnsentRefund());
    }

    private synchronized boolean hasUnsentRefund() {
        return mayHaveUnsent && writes().hasUnsentRefund();
    }

    synchronized void sendAgain(PendingWrites.Write write) {
        writes().sendAgain(write);
        mayHaveUnsent = true;
    }

    /** The usage that the store has yet to confirm. */
    synchronized long unwritten() {
        return writes == null ? 0 : writes.usage();
    }

    /** A charge that changes nothing but brings the key's {@link #history}; null if the store has lost nothing. */
    synchronized @Nullable Charge restoration() {
        forgetIfFlushed();
        return isLostIn(store.epoch(state.digest()).generation()) ? new Charge(Action.SETTLE, limit, state, 0) : null;
    }

    /** Null unless the last reading is from an earlier generation. */
    synchronized @Nullable History history(Epoch epoch, long now) {
        forgetIfFlushed();
        if (reading == null || !isLostIn(epoch.generation())) {
            return null;
        }
        CounterState present = reading.copy(limit);
        present.advance(limit, now);
        return History.of(new Reading(present, readOrder, readGeneration, note), readAt, present.entries(limit), now);
    }

    /** Slots are not put back, since their holders renew them. A key that has moved to another server has lost nothing. */
    private boolean isLostIn(long generation) {
        return generation > readGeneration
                && reading != null
                && !limit.slots()
                && readAt < generation + CounterState.CLOCK_TOLERANCE;
    }

    private void forgetIfFlushed() {
        if (reading != null && readAt < store.flushedAt()) {
            reading = null;
            dropEstimate();
        }
    }

    /** The key was reset at this time. */
    synchronized void forget(long time) {
        if (readAt <= time) {
            reading = null;
        }
        writes().forget(time);
        dropEstimate();
    }

    /** How much it would matter if this instance forgot it now. */
    synchronized KeyState.Worth worth(long now) {
        boolean unsent = mayHaveUnsent && writes().hasUnsent();
        if (reading == null) {
            return !unsent ? KeyState.Worth.NONE : writes().usage() > 1 ? KeyState.Worth.HIGH : KeyState.Worth.LOW;
        }
        boolean spent = limit.kind() == Limit.Kind.RATE
                && reading.expiresAt(limit, readAt) > now
                && reading.used(limit, readAt) >= 0.9 * limit.capacity();
        return unsent || (spent && limit.capacity() > 1)
                ? KeyState.Worth.HIGH
                : spent ? KeyState.Worth.LOW : KeyState.Worth.NONE;
    }

    int bytes() {
        CounterState known = reading;
        Estimate estimated = estimate;
        PendingWrites pending = writes;
        return BYTES
                + (known == null ? 0 : known.entryBytes())
                + (estimated == null ? 0 : estimated.bytes())
                + (pending == null ? 0 : pending.bytes());
    }
}
