package dev.ratelimit.store.redis;

import dev.ratelimit.store.Store;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The primaries, and which one gets a charge. What Redis does not decide goes to the fallback. */
sealed interface Topology extends Store permits SingleServer, Sentinel, Cluster {

    CompletableFuture<List<String>> run(ScriptCall call);

    /**
     * Starts to follow changes and to repair broken connections. The result tells when that is over, and never fails.
     */
    CompletableFuture<?> maintain();

    /** Why some decisions are falling back, or null. */
    @Nullable
    String failure();

    Collection<NodeClient> clients();
}
