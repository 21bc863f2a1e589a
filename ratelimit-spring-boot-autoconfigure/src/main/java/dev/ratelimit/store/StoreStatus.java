package dev.ratelimit.store;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What operators are told about the store.
 *
 * @param type {@code redis} or {@code memory}
 * @param address where Redis is, without credentials
 * @param trouble why decisions are falling back, or null while they are not
 * @param since when it last became, or stopped being, degraded
 */
public record StoreStatus(
        String type, @Nullable String address, @Nullable String trouble, Instant since) {

    public boolean degraded() {
        return trouble != null;
    }
}
