package dev.ratelimit.store;

import dev.ratelimit.policy.DistributionOptions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Sends each charge the way that its policy asks for: to a lease, to its shards, or straight to the shared store. */
public final class StoreRouter implements Store {

    private final WriteBehindStore direct;
    private final Leases leases;
    private final Function<Charge, Store> route = this::storeOf;

    public StoreRouter(WriteBehindStore direct, Leases leases) {
        this.direct = direct;
        this.leases = leases;
    }

    @Override
    public CompletableFuture<List<Receipt>> apply(List<Charge> charges, boolean callerWaits) {
        for (int i = 0; i < charges.size(); i++) {
            if (charges.get(i).limit().distribution().divided()) {
                return FanOut.apply(charges, route, callerWaits);
            }
        }
        return direct.apply(charges, callerWaits);
    }

    private Store storeOf(Charge charge) {
        DistributionOptions distribution = charge.limit().distribution();
        LimitState state = charge.state();
        if (distribution.shards() == 1) {
            // No slice is so large. This way its count of reservations reaches the store in the same call.
            boolean large = charge.action() == Action.RESERVE
                    && charge.amount() > charge.limit().count() / 20;
            return distribution.divided() && !large ? leases.of(state) : direct;
        }
        ShardGroup group = state.shards;
        return group != null
                ? group
                : state.create(
                        () -> state.shards,
                        () -> state.shards = new ShardGroup(
                                direct,
                                distribution.shards(),
                                state.key().owner().now()));
    }
}
