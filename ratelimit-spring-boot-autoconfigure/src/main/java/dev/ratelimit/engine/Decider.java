package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes one stage's charges to the store, all or nothing, waits where the policies allow it, and reports the result.
 */
final class Decider {

    /** Past this, shadow policies skip requests instead of filling the queue that enforced ones use. */
    private static final int MAX_PENDING_SHADOWS = 2_000;

    private final Store store;
    private final Slots slots;
    private final DecisionReporter reporter;
    private final LatencySampler latency;
    private final WaitQueue blockedThreads;
    private final WaitQueue asyncWaiters;
    private final Semaphore pendingShadows = new Semaphore(MAX_PENDING_SHADOWS);

    Decider(
            Store store,
            Slots slots,
            DecisionReporter reporter,
            LatencySampler latency,
            WaitQueue blockedThreads,
            WaitQueue asyncWaiters) {
        this.store = store;
        this.slots = slots;
        this.reporter = reporter;
        this.latency = latency;
        this.blockedThreads = blockedThreads;
        this.asyncWaiters = asyncWaiters;
    }

    /**
     * Blocks, and so does its work on the caller's thread rather than on the one that reads Redis.
     *
     * @return the charges that the answer depends on, each with its result
     */
    List<PolicyCharge> decide(List<PolicyCharge> charges, @Nullable Predicate<ClientKey> contested) {
        List<PolicyCharge> enforced = begin(charges);
        if (!enforced.isEmpty() && !refuseUnavailable(enforced)) {
            long start = latency.start();
            for (int i = 0; i < enforced.size(); i++) {
                enforced.get(i).callerBlocks(true);
            }
            store.apply(enforced).join();
            latency.stop(start);
            if (Wait.isPossible(enforced, contested)) {
                new Wait(store, slots, blockedThreads, enforced, contested).block();
            }
        }
        return conclude(charges, enforced);
    }

    CompletableFuture<List<PolicyCharge>> decideAsync(
            List<PolicyCharge> charges, @Nullable Predicate<ClientKey> contested) {
        List<PolicyCharge> enforced = begin(charges);
        if (enforced.isEmpty() || refuseUnavailable(enforced)) {
            return completedFuture(conclude(charges, enforced));
        }
        long start = latency.start();
        return store.apply(enforced)
                .thenCompose(answered -> {
                    latency.stop(start);
                    return Wait.isPossible(enforced, contested)
                            ? new Wait(store, slots, asyncWaiters, enforced, contested).schedule()
                            : Store.DONE;
                })
                .thenApply(over -> conclude(charges, enforced));
    }

    private static boolean refuseUnavailable(List<PolicyCharge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).isUnavailable()) {
                charges.get(i).refuse(0, RatePeriod.SECOND, System.currentTimeMillis() * 1_000, Charge.Source.NONE);
                return true;
            }
        }
        return false;
    }

    /** Returns the charges that the answer depends on. */
    private static List<PolicyCharge> begin(List<PolicyCharge> charges) {
        boolean all = true;
        for (int i = 0; i < charges.size(); i++) {
            PolicyCharge charge = charges.get(i);
            all &= charge.isEnforced();
            if (charge.isRefundable()) {
                charge.settlement().openRefund();
            }
        }
        return all ? charges : charges.stream().filter(PolicyCharge::isEnforced).toList();
    }

    private List<PolicyCharge> conclude(List<PolicyCharge> charges, List<PolicyCharge> enforced) {
        boolean allowed = Charge.allFit(enforced);
        if (allowed) {
            slots.holdAll(enforced);
        }
        for (int from = 0, to; from < charges.size(); from = to) {
            to = PolicyCharge.endOfPolicy(charges, from);
            List<PolicyCharge> ofPolicy = to - from == charges.size() ? charges : charges.subList(from, to);
            if (!charges.get(from).isShadow()) {
                reporter.report(ofPolicy, allowed);
            } else if (allowed) {
                decideInShadow(ofPolicy);
            }
        }
        for (int i = 0; i < enforced.size(); i++) {
            if (enforced.get(i).isRefundable()) {
                enforced.get(i).settlement().decided(allowed);
            }
        }
        return enforced;
    }

    /** Each shadow policy is asked alone and afterwards, so it sees the traffic that it would if it were enforced. */
    private void decideInShadow(List<PolicyCharge> charges) {
        if (!pendingShadows.tryAcquire()) {
            return;
        }
        var unused = (charges.get(0).limit().isUnlimited() ? Store.DONE : store.apply(charges))
                .thenRun(() -> {
                    boolean allowed = Charge.allFit(charges);
                    if (allowed) {
                        charges.forEach(charge -> charge.settlement().begin(slots));
                    }
                    reporter.report(charges, allowed);
                })
                .whenComplete((done, failure) -> pendingShadows.release());
    }
}
