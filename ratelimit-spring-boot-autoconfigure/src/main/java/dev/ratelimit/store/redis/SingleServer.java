package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.redis.Request.Way;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One primary at a fixed address. */
record SingleServer(Lane lane, Store fallback) implements Topology {

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        return lane.submit(charges, Way.SHARED).exceptionallyCompose(failure -> fallback.apply(charges));
    }

    @Override
    public CompletableFuture<List<String>> run(Errand errand) {
        return lane.run(errand, Way.ALONE);
    }

    @Override
    public CompletableFuture<?> maintain() {
        return lane.repair(0, 1);
    }

    /** The probe spans two slots, which only a cluster refuses; finding out so needs no further permission. */
    boolean isClusterNode() {
        String trouble = lane.trouble();
        return trouble != null && trouble.contains("CROSSSLOT");
    }

    @Override
    public @Nullable String trouble() {
        return lane.trouble();
    }

    @Override
    public List<Lane> lanes() {
        return List.of(lane);
    }
}
