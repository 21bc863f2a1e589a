package dev.ratelimit.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.RatePeriod;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A shared store that always answers. Where that store does not, it goes on from each key's {@link SharedUsage}, under
 * the policy's {@code on-failure}, and has the usage written later. Under {@code consistency: eventual} it does so
 * without asking first. Debts and refunds are always written behind.
 */
public final class WriteBehindStore implements Store {

    private final SharedStore shared;
    private final KeyStates states;
    private final Backlog backlog;

    /** A provider can name any period, so there is no telling how many limits there are. */
    private final Cache<String, UsageShare> sharesByLimit =
            Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

    private final Store local = (charges, callerWaits) ->
            completedFuture(charges.stream().map(this::decide).toList());
    private final Store remote = this::send;

    public WriteBehindStore(SharedStore shared, KeyStates states, Backlog backlog) {
        this.shared = shared;
        this.states = states;
        this.backlog = backlog;
    }

    @Override
    public CompletableFuture<List<Receipt>> apply(List<Charge> charges, boolean callerWaits) {
        Charge first = charges.get(0);
        if (first.action() == Action.SETTLE && first.amount() != 0) {
            return completedFuture(settle(charges));
        }
        boolean eventual = first.action().takes();
        for (int i = 0; i < charges.size() && first.action().takes(); i++) {
            if (usageOf(charges.get(i)).isCatchingUp()) {
                return FanOut.apply(charges, charge -> usageOf(charge).isCatchingUp() ? local : remote, callerWaits);
            }
            eventual &= charges.get(i).limit().distribution().consistency() == Consistency.EVENTUAL;
        }
        List<Receipt> admitted = eventual ? admitUnreported(charges) : null;
        return admitted != null ? completedFuture(admitted) : send(charges, callerWaits);
    }

    private SharedUsage usageOf(Charge charge) {
        // A request that has waited may have outlived its key's state.
        LimitState state = charge.state().current();
        SharedUsage usage = state.shared;
        if (usage != null) {
            return usage;
        }
        UsageShare ofPolicy = sharesByLimit.get(state.name(), name -> new UsageShare(null));
        return state.create(
                () -> state.shared, () -> state.shared = new SharedUsage(state, charge.limit(), shared, ofPolicy));
    }

    /** All are recorded before any is sent, so that a slot's renewal leaves in one step. */
    private List<Receipt> settle(List<Charge> charges) {
        long now = shared.now();
        List<Receipt> receipts = charges.stream()
                .map(charge -> usageOf(charge).settle(charge, now))
                .toList();
        charges.forEach(charge -> backlog.sendNow(usageOf(charge)));
        return receipts;
    }

    /** Leaves a refund to the next flush. Leases give back thousands a second, which cost less when they share calls. */
    void settleLater(Charge refund) {
        SharedUsage usage = usageOf(refund);
        usage.settle(refund, shared.now());
        backlog.sendLater(usage);
    }

    /** Null, with nothing taken, if the store must decide. */
    private @Nullable List<Receipt> admitUnreported(List<Charge> charges) {
        long now = shared.now();
        List<Receipt> receipts = new ArrayList<>(charges.size());
        for (Charge charge : charges) {
            SharedUsage usage = usageOf(charge);
            Receipt receipt = shared.isUsable(charge.state().digest()) ? usage.admitUnreported(charge, now) : null;
            if (receipt == null) {
                giveBack(receipts);
                return null;
            }
            receipts.add(receipt);
            if (usage.isBusy(now)) {
                backlog.sendSoon(usage);
            } else {
                backlog.sendLater(usage);
            }
        }
        return receipts;
    }

    private CompletableFuture<List<Receipt>> send(List<Charge> charges, boolean callerWaits) {
        for (int i = 0; i < charges.size(); i++) {
            backlog.sendNow(usageOf(charges.get(i)));
        }
        return shared.apply(charges, callerWaits).thenApply(this::received);
    }

    private List<Receipt> received(List<Receipt> receipts) {
        boolean answered = true;
        for (int i = 0; i < receipts.size(); i++) {
            answered &= remember(receipts.get(i));
        }
        return answered ? receipts : receipts.stream().map(this::orDecide).toList();
    }

    /** False if the store has not answered. */
    private boolean remember(Receipt receipt) {
        if (!(receipt.detail() instanceof Reading reading)) {
            return false;
        }
        Charge charge = receipt.charge();
        if (charge.action() == Action.RESET) {
            charge.state().current().forget(receipt.at());
            states.notices()
                    .publish(new Notice(charge.limit().name(), charge.state().digest(), receipt.at()));
        }
        // Without the store, the instance's own list of bans decides.
        if (!charge.limit().isBan()) {
            usageOf(charge).remember(receipt, reading, null);
            charge.state().updateWeight();
        }
        return true;
    }

    private Receipt orDecide(Receipt receipt) {
        if (!(receipt.detail() instanceof Receipt.Unanswered unanswered)) {
            return receipt;
        }
        // What the caller is told is counted here, so whatever the store took as well goes back.
        var unused = unanswered
                .late()
                .thenAccept(late -> late.ifPresent(result -> {
                    remember(result);
                    giveBack(List.of(result));
                }));
        return receipt.charge().action().asks() ? decide(receipt.charge()) : receipt;
    }

    private Receipt decide(Charge charge) {
        long now = shared.now();
        Limit limit = charge.limit();
        OnFailure onFailure = limit.distribution().onFailure();
        SharedUsage usage = usageOf(charge);
        Receipt receipt = usage.decide(charge, now, onFailure == OnFailure.LOCAL);
        backlog.sendSoon(usage);
        // Under every setting, a key that is known to be spent stays refused. A slot may be free at any moment.
        if (onFailure == OnFailure.LOCAL || (!receipt.fits() && (charge.neverFits() || !limit.slots()))) {
            return receipt;
        }
        return onFailure == OnFailure.CLOSED
                ? Receipt.refused(charge, Receipt.Source.NONE, 0, RatePeriod.SECOND, now)
                : Receipt.of(charge, Receipt.Outcome.FITS, Receipt.Source.NONE, limit.capacity(), now, now);
    }
}
