package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Serves limits that have {@code shards} from a {@link ShardGroup} for each key. */
final class ShardingStore implements Store {

    private final Store store;

    ShardingStore(Store store) {
        this.store = store;
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).limit().distribution().shards() > 1) {
                return FanOut.apply(charges, this::storeOf);
            }
        }
        return store.apply(charges);
    }

    private Store storeOf(Charge charge) {
        int shards = charge.limit().distribution().shards();
        if (shards == 1) {
            return store;
        }
        LimitState state = charge.state();
        ShardGroup group = state.shards;
        return group != null
                ? group
                : state.create(() -> state.shards, () -> state.shards = new ShardGroup(store, shards));
    }
}
