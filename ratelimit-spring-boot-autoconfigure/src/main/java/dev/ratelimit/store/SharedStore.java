package dev.ratelimit.store;

import dev.ratelimit.key.KeyDigest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Usage that other instances share, in a store that may not answer and may lose it. Each of its receipts has a {@link
 * Reading}, or is {@link Receipt#unanswered}.
 */
public interface SharedStore extends Store, AutoCloseable {

    /** Whether a charge for this key would be answered, as far as is known. */
    boolean isUsable(KeyDigest key);

    /** The time on the store's clock, as far as is known. */
    long now();

    /** That of the server which holds this key. A store that loses nothing has none. */
    default Epoch epoch(KeyDigest key) {
        return Epoch.UNKNOWN;
    }

    /** How often this instance has seen a server begin a new generation. */
    default int restarts() {
        return 0;
    }

    /** When this instance last saw that somebody had emptied the store on purpose, which must stay done; or 0. */
    default long flushedAt() {
        return 0;
    }

    /** How many instances have lately used the store, this one included. */
    int instances();

    /** Null if it could lose them. */
    default @Nullable Accounts accounts() {
        return null;
    }

    StoreStatus status();

    List<Warning> warnings();

    @Override
    void close();
}
