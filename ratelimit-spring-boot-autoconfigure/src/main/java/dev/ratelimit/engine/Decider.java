package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;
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
    private final Bans bans;
    private final DecisionReporter reporter;
    private final LatencySampler latency;
    private final WaitQueue blockedThreads;
    private final WaitQueue asyncWaiters;
    private final Semaphore pendingShadows = new Semaphore(MAX_PENDING_SHADOWS);

    Decider(
            Store store,
            Slots slots,
            Bans bans,
            DecisionReporter reporter,
            LatencySampler latency,
            WaitQueue blockedThreads,
            WaitQueue asyncWaiters) {
        this.store = store;
        this.slots = slots;
        this.bans = bans;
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
        PolicyCharge refusal = refuseLocally(charges);
        if (refusal != null) {
            return reported(refusal);
        }
        List<PolicyCharge> enforced = begin(charges);
        if (!enforced.isEmpty()) {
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
        PolicyCharge refusal = refuseLocally(charges);
        if (refusal != null) {
            return completedFuture(reported(refusal));
        }
        List<PolicyCharge> enforced = begin(charges);
        if (enforced.isEmpty()) {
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

    /** A refusal that needs no store: for a ban, for overload, or for limits that are not known. */
    private @Nullable PolicyCharge refuseLocally(List<PolicyCharge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            PolicyCharge charge = charges.get(i);
            PolicyCharge banned = charge.isShadow() ? null : bans.refusalOf(charge);
            if (banned != null) {
                return banned;
            }
            if (charge.limit().isAdaptive()) {
                requireNonNull(charge.settlement().admission).decide(charge);
            } else if (charge.isUnavailable()) {
                charge.refuse(0, RatePeriod.SECOND, System.currentTimeMillis() * 1_000, Charge.Source.NONE);
            }
            if (!charge.fits() && !charge.isShadow()) {
                return charge;
            }
        }
        return null;
    }

    private List<PolicyCharge> reported(PolicyCharge refusal) {
        List<PolicyCharge> answer = List.of(refusal);
        reporter.report(answer, false);
        return answer;
    }

    /** Returns the charges that the answer depends on. */
    private List<PolicyCharge> begin(List<PolicyCharge> charges) {
        boolean all = true;
        for (int i = 0; i < charges.size(); i++) {
            PolicyCharge charge = charges.get(i);
            all &= charge.isEnforced();
            if (charge.isRefundable()) {
                charge.settlement().openRefund();
            }
        }
        return bans.withChecks(
                charges,
                all
                        ? charges
                        : charges.stream().filter(PolicyCharge::isEnforced).toList());
    }

    private List<PolicyCharge> conclude(List<PolicyCharge> charges, List<PolicyCharge> asked) {
        boolean allowed = Charge.allFit(asked);
        // The checks of bans come last, and say nothing to a caller who has none.
        int limits = asked.size();
        for (; limits > 0 && asked.get(limits - 1).limit().isBan(); limits--) {
            if (!asked.get(limits - 1).fits()) {
                closeRefunds(asked, false);
                return reported(asked.get(limits - 1));
            }
        }
        List<PolicyCharge> enforced = limits == asked.size() ? asked : asked.subList(0, limits);
        if (allowed) {
            slots.holdAll(enforced);
        }
        for (int from = 0, to; from < charges.size(); from = to) {
            to = PolicyCharge.endOfPolicy(charges, from);
            List<PolicyCharge> ofPolicy = to - from == charges.size() ? charges : charges.subList(from, to);
            if (!charges.get(from).isShadow()) {
                if (allowed && charges.get(from).limit().isAdaptive()) {
                    charges.get(from).settlement().begin(slots);
                }
                reporter.report(ofPolicy, allowed);
            } else if (allowed) {
                decideInShadow(ofPolicy);
            }
        }
        closeRefunds(enforced, allowed);
        return enforced;
    }

    private static void closeRefunds(List<PolicyCharge> charges, boolean allowed) {
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).isRefundable()) {
                charges.get(i).settlement().decided(allowed);
            }
        }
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
