package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One primary, at a fixed address or wherever Sentinel says. */
record SingleServer(Lane lane) implements Topology {

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        return lane.apply(charges);
    }

    @Override
    public CompletableFuture<List<String>> run(Errand errand) {
        return lane.run(errand);
    }

    @Override
    public void maintain() {
        lane.repair(0, 1);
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
    public int queued() {
        return lane.queued();
    }

    @Override
    public void close() {
        lane.close(0);
    }
}
