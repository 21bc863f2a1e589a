package dev.ratelimit.store;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What operators are told about the store.
 *
 * @param type {@code redis}, {@code jdbc}, {@code memory}, or two of them as in {@code redis+jdbc}
 * @param address where it is, without credentials
 * @param failure why decisions are falling back, or null while they are not
 * @param since when it last became, or stopped being, degraded
 */
public record StoreStatus(
        String type, @Nullable String address, @Nullable String failure, Instant since) {

    public boolean degraded() {
        return failure != null;
    }

    /** For the start of a sentence. */
    public String name() {
        return switch (type) {
            case "redis" -> "Redis";
            case "jdbc", "memory+jdbc" -> "The database";
            default -> "Redis or the database";
        };
    }

    /** That of two stores, which are degraded if either is. */
    public StoreStatus and(StoreStatus other) {
        boolean mine = degraded() == other.degraded() ? since.isAfter(other.since) : degraded();
        StoreStatus telling = mine ? this : other;
        return new StoreStatus(type + "+" + other.type, address + ", " + other.address, telling.failure, telling.since);
    }

    /** The details of the health component. */
    public Map<String, Object> details(List<String> warnings) {
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("store", type);
        if (address != null) {
            details.put("address", address);
        }
        details.put("degraded", degraded());
        if (failure != null) {
            details.put("reason", failure);
        }
        details.put("since", since.truncatedTo(ChronoUnit.SECONDS).toString());
        if (!warnings.isEmpty()) {
            details.put("warnings", warnings);
        }
        return details;
    }
}
