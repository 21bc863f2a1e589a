package dev.ratelimit.store;

import java.time.Duration;
import java.time.Instant;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Logs the start and end of each outage. A store that fails again as soon as it is back must prove itself first. */
public final class OutageLog {

    private static final Duration RELAPSE = Duration.ofSeconds(3);

    private final Log log;
    private boolean down;
    private boolean relapsed;
    private Instant recoveredAt = Instant.MIN;

    public OutageLog(Class<?> store) {
        this.log = LogFactory.getLog(store);
    }

    public void note(StoreStatus status) {
        Instant now = Instant.now();
        if (status.degraded() && !down) {
            log.error(status.name() + " is unusable, so rate limits follow their on-failure setting until it is back: "
                    + status.failure());
            down = true;
            relapsed = now.isBefore(recoveredAt.plus(RELAPSE));
        } else if (!status.degraded()
                && down
                && (!relapsed || now.isAfter(status.since().plus(RELAPSE)))) {
            log.info(status.name() + " is back, and rate limits are shared again");
            down = false;
            recoveredAt = now;
        }
    }
}
