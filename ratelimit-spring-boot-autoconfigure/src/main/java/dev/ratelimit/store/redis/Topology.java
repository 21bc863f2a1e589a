package dev.ratelimit.store.redis;

import dev.ratelimit.store.Store;
import org.jspecify.annotations.Nullable;

/** Which lanes there are, and which one a charge takes. */
sealed interface Topology extends Store permits SingleServer, Cluster {

    /** Follows changes and repairs broken lanes. It blocks, and runs on one thread. */
    void maintain();

    /** Why some decisions are falling back, or null. */
    @Nullable
    String trouble();

    int queued();

    void close();
}
