package dev.ratelimit.actuate;

import dev.ratelimit.store.Backend;
import dev.ratelimit.store.StoreStatus;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;

/** The store's state for operators. It names no health type, since Boot 3.5 and 4 keep those in different packages. */
public final class StoreHealth {

    private final Backend store;

    public StoreHealth(Backend store) {
        this.store = store;
    }

    public Map<String, Object> details() {
        StoreStatus status = store.status();
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("store", status.type());
        if (status.address() != null) {
            details.put("address", status.address());
        }
        details.put("degraded", status.degraded());
        if (status.trouble() != null) {
            details.put("reason", status.trouble());
        }
        details.put("since", status.since().truncatedTo(ChronoUnit.SECONDS).toString());
        return details;
    }
}
