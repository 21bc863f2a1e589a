package dev.ratelimit.engine;

import dev.ratelimit.overload.LoadShedder;
import dev.ratelimit.overload.Priority;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Charge;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One request under {@code concurrency: adaptive}, from its arrival to the end of its work. */
final class Admission {

    private final LoadShedder shedder;
    private final Priority priority;
    private final double queuedFor;
    private LoadShedder.@Nullable Permit permit;

    Admission(LoadShedder shedder, Priority priority, double queuedFor) {
        this.shedder = shedder;
        this.priority = priority;
        this.queuedFor = queuedFor;
    }

    /** Refuses the charge if it is shed. The waits vary, or all who were shed would return together. */
    void decide(PolicyCharge charge) {
        if (!shedder.admits(charge.key().hashCode(), priority, queuedFor)) {
            long wait = ThreadLocalRandom.current().nextLong(1, 6) * RatePeriod.SECOND;
            charge.refuse(0, wait, System.currentTimeMillis() * 1_000, Charge.Source.NONE);
        }
    }

    void begin() {
        permit = shedder.begin();
    }

    /** Calling it again does nothing. */
    void end(boolean served) {
        if (permit != null) {
            permit.end(served);
            permit = null;
        }
    }
}
