package dev.ratelimit.store.redis;

import dev.ratelimit.store.StoreStatus;
import java.time.Duration;
import java.time.Instant;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Keeps the store's status, and logs its changes. A Redis that fails again as soon as it is back is one outage. */
final class Outages {

    private static final Log log = LogFactory.getLog(RedisStore.class);

    private static final Duration RELAPSE = Duration.ofSeconds(3);

    private StoreStatus status;
    private boolean outageLogged;
    private boolean relapsed;
    private Instant recoveredAt = Instant.MIN;

    Outages(String address) {
        status = new StoreStatus("redis", address, null, Instant.now());
    }

    StoreStatus last() {
        return status;
    }

    StoreStatus observe(@Nullable String trouble) {
        Instant now = Instant.now();
        Instant since = (trouble != null) == status.degraded() ? status.since() : now;
        status = new StoreStatus(status.type(), status.address(), trouble, since);
        if (trouble != null && !outageLogged) {
            log.error("Redis is unusable, so rate limits follow their on-failure setting until it is back: " + trouble);
            outageLogged = true;
            relapsed = now.isBefore(recoveredAt.plus(RELAPSE));
        } else if (trouble == null && outageLogged && (!relapsed || now.isAfter(since.plus(RELAPSE)))) {
            log.info("Redis is back, and rate limits are shared again");
            outageLogged = false;
            recoveredAt = now;
        }
        return status;
    }
}
