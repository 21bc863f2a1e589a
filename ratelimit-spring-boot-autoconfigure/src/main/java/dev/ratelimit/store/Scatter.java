package dev.ratelimit.store;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** All or nothing over several stores: asks them in parallel, and gives back what was taken if one refuses. */
public final class Scatter {

    private Scatter() {}

    /** Charges whose stores are equal go in one call. */
    public static CompletableFuture<List<Outcome>> apply(List<Charge> charges, Function<Charge, Store> storeOf) {
        if (charges.size() == 1) {
            return storeOf.apply(charges.get(0)).apply(charges);
        }
        Map<Store, Part> parts = new LinkedHashMap<>();
        for (int i = 0; i < charges.size(); i++) {
            Part part = parts.computeIfAbsent(storeOf.apply(charges.get(i)), store -> new Part());
            part.positions.add(i);
            part.charges.add(charges.get(i));
        }
        if (parts.size() == 1) {
            return parts.keySet().iterator().next().apply(charges);
        }
        List<CompletableFuture<?>> calls = new ArrayList<>(parts.size());
        parts.forEach((store, part) -> calls.add(store.apply(part.charges).thenAccept(part.outcomes::addAll)));
        return CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> gather(parts.values(), charges.size()));
    }

    private static List<Outcome> gather(Collection<Part> parts, int size) {
        List<Outcome> outcomes = Arrays.asList(new Outcome[size]);
        for (Part part : parts) {
            for (int i = 0; i < part.positions.size(); i++) {
                outcomes.set(part.positions.get(i), part.outcomes.get(i));
            }
        }
        if (!Outcome.allFit(outcomes)) {
            parts.forEach(part -> giveBack(part.charges, part.outcomes));
        }
        return outcomes;
    }

    /** Undoes one call to a store, if it took anything. */
    static void giveBack(List<Charge> charges, List<Outcome> outcomes) {
        if (charges.get(0).action() == Action.TAKE && Outcome.allFit(outcomes)) {
            for (int i = 0; i < charges.size(); i++) {
                outcomes.get(i).receipt().refund(charges.get(i).amount());
            }
        }
    }

    private static final class Part {
        final List<Integer> positions = new ArrayList<>();
        final List<Charge> charges = new ArrayList<>();
        final List<Outcome> outcomes = new ArrayList<>();
    }
}
