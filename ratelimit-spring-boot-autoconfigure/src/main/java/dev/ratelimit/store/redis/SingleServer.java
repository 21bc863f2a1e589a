package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One primary at a fixed address. */
record SingleServer(NodeClient client, Store fallback) implements Topology {

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        return client.submit(charges, RoutingMode.SHARED)
                .thenAccept(readings -> readings.writeInto(charges))
                .exceptionallyCompose(failure -> fallback.apply(charges));
    }

    @Override
    public CompletableFuture<List<String>> run(ScriptCall call) {
        return client.run(call, RoutingMode.ALONE);
    }

    @Override
    public CompletableFuture<?> maintain() {
        return client.repair(0, 1);
    }

    /** The probe spans two slots, which only a cluster refuses; finding out so needs no further permission. */
    boolean isClusterNode() {
        String failure = client.failure();
        return failure != null && failure.contains("CROSSSLOT");
    }

    @Override
    public @Nullable String failure() {
        return client.failure();
    }

    @Override
    public List<NodeClient> clients() {
        return List.of(client);
    }
}
