package dev.ratelimit.store.redis;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.SharedStore;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The primaries, and which one gets a charge. */
sealed interface Topology extends Commands permits SingleServer, Sentinel, Cluster {

    /** See {@link SharedStore#apply}. */
    CompletableFuture<Void> apply(List<? extends Charge> charges, SharedStore.Listener listener);

    /** Null if none is known. */
    @Nullable
    NodeClient clientOf(int slot);

    /**
     * Starts to follow changes and to repair broken connections. The result tells when that is over; it never fails.
     */
    CompletableFuture<?> maintain();

    /** Why some decisions are falling back, or null. */
    @Nullable
    String failure();

    Collection<NodeClient> clients();
}
