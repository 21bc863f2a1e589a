package dev.ratelimit.store.redis;

import dev.ratelimit.store.StoreStatus;
import java.time.Duration;
import java.time.Instant;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Logs the start and end of each outage. A Redis that fails again as soon as it is back must prove itself first. */
final class OutageLog {

    private static final Log log = LogFactory.getLog(RedisStore.class);

    private static final Duration RELAPSE = Duration.ofSeconds(3);

    private boolean down;
    private boolean relapsed;
    private Instant recoveredAt = Instant.MIN;

    void note(StoreStatus status) {
        Instant now = Instant.now();
        if (status.degraded() && !down) {
            log.error("Redis is unusable, so rate limits follow their on-failure setting until it is back: "
                    + status.failure());
            down = true;
            relapsed = now.isBefore(recoveredAt.plus(RELAPSE));
        } else if (!status.degraded()
                && down
                && (!relapsed || now.isAfter(status.since().plus(RELAPSE)))) {
            log.info("Redis is back, and rate limits are shared again");
            down = false;
            recoveredAt = now;
        }
    }
}
