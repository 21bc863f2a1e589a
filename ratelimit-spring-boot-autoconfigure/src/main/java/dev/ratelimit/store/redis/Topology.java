package dev.ratelimit.store.redis;

import dev.ratelimit.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Which lanes there are, and which one a charge takes. */
sealed interface Topology extends Store permits SingleServer, Cluster {

    CompletableFuture<List<String>> run(Errand errand);

    /** Follows changes and repairs broken lanes. It blocks, and runs on one thread. */
    void maintain();

    /** Why some decisions are falling back, or null. */
    @Nullable
    String trouble();

    int queued();

    void close();
}
