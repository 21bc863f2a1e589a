package dev.ratelimit.override;

import dev.ratelimit.store.Ticker;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * This instance's copy of the stored fields. The store's are taken as they are, so that deleting them lasts; but if
 * Redis has restarted empty or failed over to a replica that lagged, the higher revision wins and the copy is written
 * back. Revisions follow the clock, so that a change made after such a loss still outranks every copy from before it.
 */
final class OverrideCache {

    private static final int MAX_ATTEMPTS = 20;

    private final OverrideStore store;
    private final Ticker ticker;
    private Map<String, String> fields = Map.of();
    private long breaksSeen;

    /** How far the store's clock is ahead of this instance's, so that overrides end on time while it is away. */
    private volatile long skew;

    OverrideCache(OverrideStore store, Ticker ticker) {
        this.store = store;
        this.ticker = ticker;
    }

    Instant now() {
        return Ticker.instant(ticker.micros() + skew);
    }

    Map<String, String> fields() {
        return fields;
    }

    void catchUp() {
        long breaks = store.breaks();
        Map<String, String> stored = swap(fields, fields).instead();
        if (stored != null
                && (store.breaks() == breaksSeen || StoredFormat.revision(stored) >= StoredFormat.revision(fields))) {
            fields = stored;
        } else if (stored != null && swap(stored, fields).instead() != null) {
            // Another instance wrote meanwhile, perhaps an older copy.
            return;
        }
        breaksSeen = breaks;
    }

    /** The edit runs again whenever another instance got there first. */
    void change(Consumer<Map<String, String>> edit) {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            catchUp();
            Map<String, String> wanted = new HashMap<>(fields);
            edit.accept(wanted);
            long revision = Math.max(StoredFormat.revision(fields) + 1, now().toEpochMilli());
            wanted.put(StoredFormat.REVISION, Long.toString(revision));
            if (swap(fields, wanted).instead() == null) {
                fields = wanted;
                return;
            }
        }
        throw new NotStoredException("Other instances kept changing the overrides, so nothing changed. Try again.");
    }

    private OverrideStore.SwapResult swap(Map<String, String> expected, Map<String, String> wanted) {
        OverrideStore.SwapResult answer = store.swap(expected, wanted);
        skew = answer.micros() - ticker.micros();
        return answer;
    }
}
