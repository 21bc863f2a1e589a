package dev.ratelimit.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The limits of a key that its provider is being asked about. Until they are known, a charge with no limit stands in
 * for the key's charges.
 *
 * @param lookUp asks the provider; its result completes within a bounded time, whether or not the provider has answered
 * @param charges makes the real charges from whatever is known by then
 */
record PendingLimits(Supplier<CompletableFuture<Void>> lookUp, Supplier<List<PolicyCharge>> charges) {

    static boolean anyIn(List<PolicyCharge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).pendingLimits() != null) {
                return true;
            }
        }
        return false;
    }

    /** Blocks, if there are any. */
    static List<PolicyCharge> await(List<PolicyCharge> charges) {
        return anyIn(charges) ? resolve(charges).join() : charges;
    }

    static CompletableFuture<List<PolicyCharge>> resolve(List<PolicyCharge> charges) {
        if (!anyIn(charges)) {
            return completedFuture(charges);
        }
        // A caller that another limit is refusing must not reach the database with each key that it invents.
        boolean refused = charges.stream()
                .anyMatch(charge -> charge.isEnforced() && charge.state().isWaitingOutARefusal());
        return CompletableFuture.allOf(charges.stream()
                        .filter(charge -> !refused)
                        .flatMap(charge -> Stream.ofNullable(charge.pendingLimits()))
                        .map(pending -> pending.lookUp.get())
                        .toArray(CompletableFuture<?>[]::new))
                .thenApply(over -> charges.stream().flatMap(PendingLimits::real).toList());
    }

    private static Stream<PolicyCharge> real(PolicyCharge standIn) {
        PendingLimits pending = standIn.pendingLimits();
        if (pending == null) {
            return Stream.of(standIn);
        }
        List<PolicyCharge> charges = pending.charges.get();
        for (PolicyCharge charge : charges) {
            charge.waitAtMost(standIn.maxWait());
            charge.settlement().inheritFrom(standIn.settlement());
        }
        return charges.stream();
    }
}
