package dev.ratelimit.store;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** All or nothing over several stores: asks them in parallel, and refunds what was taken if one refuses. */
public final class FanOut {

    private FanOut() {}

    /** Charges whose stores are equal go in one call. */
    public static CompletableFuture<Void> apply(List<? extends Charge> charges, Function<Charge, Store> storeOf) {
        if (charges.size() == 1) {
            return storeOf.apply(charges.get(0)).apply(charges);
        }
        Map<Store, List<Charge>> parts = new LinkedHashMap<>();
        for (Charge charge : charges) {
            parts.computeIfAbsent(storeOf.apply(charge), store -> new ArrayList<>())
                    .add(charge);
        }
        if (parts.size() == 1) {
            return parts.keySet().iterator().next().apply(charges);
        }
        List<CompletableFuture<?>> calls = new ArrayList<>(parts.size());
        parts.forEach((store, part) -> {
            if (calls.size() < parts.size() - 1) {
                // The parts travel together, so the caller waits for none but the last.
                part.forEach(charge -> charge.callerBlocks(false));
            }
            calls.add(store.apply(part));
        });
        return CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> {
                    if (!Charge.allFit(charges)) {
                        parts.values().forEach(FanOut::undo);
                    }
                });
    }

    /** Undoes one call to a store, if it took anything. */
    static void undo(List<? extends Charge> charges) {
        if (charges.get(0).action() == Action.TAKE && Charge.allFit(charges)) {
            charges.forEach(charge -> charge.sendRefund(charge.amount()));
        }
    }
}
