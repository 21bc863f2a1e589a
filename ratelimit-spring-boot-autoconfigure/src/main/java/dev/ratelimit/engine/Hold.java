package dev.ratelimit.engine;

import dev.ratelimit.overload.LoadShedder;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Payment;
import dev.ratelimit.store.Receipt;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What one policy holds for one call: its cost, and perhaps a slot.
 *
 * <p>A cost that may yet change is reserved. It counts against the limits like any other, and also in the policy's
 * count of reservations, so that every instance can tell how much of the usage is settled. A refund is settling at 0.
 *
 * <p>Its methods say what the store should hold in the end. So they can come in any order, from any thread, and even
 * before the store has answered.
 */
final class Hold {

    /** The state of its cost. A slot is held apart from that, until it is freed. */
    private enum State {
        RESERVED,
        SETTLED
    }

    private final Holds holds;
    private final EnforcedAllowance allowance;
    private final boolean shadow;
    private final boolean reservation;
    private PermitRequest request;

    /** The store's latest answer under each limit, and then for a reservation under the count of those. */
    private List<Receipt> receipts = List.of();

    private State state;

    private long cost;
    private boolean granted;
    private boolean slotFreed;

    /** Whether the request that made its call may still settle it, after the call has ended. */
    private boolean keptForRequest;

    /** One for each receipt. They are made on demand, since most holds never change. */
    private @Nullable List<Payment> payments;

    private LoadShedder.@Nullable Permit permit;
    private Holds.@Nullable Watch watch;

    /** Whether it has paid for work that is done, so that no later refusal gives it back. */
    boolean confirmed;

    Hold(Holds holds, PermitRequest request, EnforcedAllowance allowance) {
        this.holds = holds;
        this.request = request;
        this.allowance = allowance;
        this.shadow = request.policy().mode() == Mode.SHADOW;
        this.cost = request.cost();
        this.reservation = !shadow && mayBeSettled();
        this.state = reservation ? State.RESERVED : State.SETTLED;
    }

    /** Until code has been seen to settle, only a cost that could be an estimate, and cause a ban or an event, is. */
    private boolean mayBeSettled() {
        boolean mayChange = request.isRefundable()
                || policy().state().isSettledByCode()
                || (cost > 1 && policy().actsOnSettledUsage());
        return mayChange && cost > 0 && (awaitsProvider() || allowance.limitsRate());
    }

    boolean awaitsProvider() {
        return allowance.certainty() == EnforcedAllowance.Certainty.NOT_PROVIDED;
    }

    PermitRequest request() {
        return request;
    }

    Policy policy() {
        return request.policy();
    }

    EnforcedAllowance allowance() {
        return allowance;
    }

    boolean isShadow() {
        return shadow;
    }

    boolean isReservation() {
        return reservation;
    }

    /** Whether it is one enforced charge, which is settled at once and never waits. */
    boolean isPlain() {
        return size() == 1 && !reservation && !shadow && !hasSlot() && policy().maxWait() == 0;
    }

    /** Whether it has a slot, in the store or under adaptive concurrency. */
    boolean hasSlot() {
        List<Limit> limits = allowance.limits();
        return limits.isEmpty()
                ? policy().state().shedder() != null
                : limits.get(limits.size() - 1).slots();
    }

    /** Stands in for an equivalent request of a later stage, whose expressions apply from now on. */
    void standInFor(PermitRequest later) {
        request = later.withoutUnneededRoot();
    }

    /** How many charges it makes. */
    int size() {
        return allowance.limits().size() + (reservation ? 1 : 0);
    }

    Charge charge(int index, Action action, long maxWait) {
        Limit limit = index < allowance.limits().size() ? allowance.limits().get(index) : allowance.reservations();
        return new Charge(
                action == Action.TAKE && reservation ? Action.RESERVE : action,
                limit,
                request.state().limit(limit.name()),
                limit.slots() ? 1 : request.cost(),
                maxWait);
    }

    List<Charge> charges(Action action) {
        long maxWait = policy().maxWait();
        return IntStream.range(0, size())
                .mapToObj(i -> charge(i, action, maxWait))
                .toList();
    }

    void answer(List<Receipt> latest) {
        receipts = latest;
    }

    /** The answer under one of its limits. */
    Receipt receipt(int index) {
        return receipts.get(index);
    }

    /** How many of its limits have an answer. */
    int answers() {
        return Math.min(receipts.size(), allowance.limits().size());
    }

    /** What other calls have reserved, if the answer tells. Shards give only an estimate of that. */
    long reservedByOthers() {
        Receipt count = reservation ? receipts.get(receipts.size() - 1) : null;
        if (count == null || !count.hasFigures() || count.limit().distribution().shards() > 1) {
            return 0;
        }
        return count.used() - (count.isTaken() ? request.cost() : 0);
    }

    /** The store has taken its charges. {@code owner} is what the application holds, and would end it by. */
    void grant(Reservation owner) {
        if (!reservation && !shadow && !hasSlot() && !allowance.isGuessed()) {
            granted = true;
            return;
        }
        synchronized (this) {
            granted = true;
            if (hasSlot() || reservation) {
                request = request.withoutUnneededRoot();
                watch = holds.watch(this, owner);
            }
            countForProvider(settledCost());
            update();
        }
    }

    /** Under adaptive concurrency, the time from now on is the work's. */
    void beginWork() {
        LoadShedder shedder = policy().state().shedder();
        if (shedder != null) {
            synchronized (this) {
                permit = shedder.begin();
                update();
            }
        }
    }

    /** Calling it again corrects the cost. */
    synchronized void settle(long realCost) {
        long before = settledCost();
        cost = Math.min(realCost, Rate.MAX_COUNT);
        state = State.SETTLED;
        if (granted) {
            countForProvider(cost - before);
            update();
            if (cost > before) {
                holds.events.settled(this);
            }
        }
    }

    private long settledCost() {
        return state == State.SETTLED ? cost : 0;
    }

    /** Settles it at what was reserved, unless it is settled. */
    synchronized void settleAsReserved() {
        if (state == State.RESERVED) {
            settle(cost);
        }
    }

    synchronized void freeSlot() {
        slotFreed = true;
        update();
    }

    /** Ends it. */
    void release() {
        if (reservation || hasSlot()) {
            synchronized (this) {
                if (!keptForRequest) {
                    settleAsReserved();
                }
                freeSlot();
            }
        }
    }

    /** Once it is no longer kept, it is settled if its call has ended. {@code refund-when} judges a call by itself. */
    synchronized void keepForRequest(boolean kept) {
        boolean callEnded = keptForRequest && slotFreed;
        keptForRequest = kept && !request.isRefundable();
        if (callEnded) {
            release();
        }
    }

    /** Ends it, and gives back both the cost and the slot: its work is not going to be done. */
    synchronized void undo() {
        if (permit != null) {
            permit.end(false);
            permit = null;
        }
        settle(0);
        freeSlot();
    }

    synchronized void renewSlot() {
        payments().stream().filter(payment -> payment.limit().slots()).forEach(Payment::renew);
    }

    /** The provider's limits are told only of settled usage, since they would take a reservation for that. */
    private void countForProvider(long change) {
        if (awaitsProvider()) {
            holds.limits.countWhenProvided(request, change, payments());
        }
    }

    /** Brings the store in line. The count of reservations comes last, so that a refund never looks settled. */
    private void update() {
        if (!granted) {
            return;
        }
        for (Payment payment : payments()) {
            if (payment.limit().slots()) {
                payment.changeTo(slotFreed ? 0 : 1);
            } else if (!payment.limit().equals(allowance.reservations())) {
                payment.changeTo(cost);
            } else if (state == State.SETTLED) {
                payment.changeTo(0);
            }
        }
        if (slotFreed && permit != null) {
            permit.end(true);
            permit = null;
        }
        if (watch != null) {
            watch.changed(state == State.RESERVED, hasSlot() && !slotFreed);
        }
    }

    /** What a policy that fails open has let through is not counted, and has none. */
    private List<Payment> payments() {
        if (payments == null) {
            payments = new ArrayList<>(receipts.size());
            for (Receipt receipt : receipts) {
                if (receipt.isTaken()) {
                    payments.add(new Payment(holds.store, receipt));
                }
            }
        }
        return payments;
    }
}
