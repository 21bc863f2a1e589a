package dev.ratelimit.override;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Holds the stored fields, and changes them by compare-and-set on their revision. It knows nothing of overrides. */
@FunctionalInterface
interface OverrideStore {

    /**
     * Replaces {@code expected} with {@code wanted}, if it still has the revision of {@code expected}. With the same
     * fields for both, it only asks.
     *
     * @throws java.util.concurrent.CompletionException if it cannot be reached
     */
    SwapResult swap(Map<String, String> expected, Map<String, String> wanted);

    /** Changes whenever the store may have restarted or been replaced. */
    default long breaks() {
        return 0;
    }

    /**
     * What the store said.
     *
     * @param micros the time on its clock
     * @param instead what it holds, if that is not what was expected
     */
    record SwapResult(long micros, @Nullable Map<String, String> instead) {}
}
