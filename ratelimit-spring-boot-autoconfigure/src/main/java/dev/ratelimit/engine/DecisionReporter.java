package dev.ratelimit.engine;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.store.RecentEvents;
import dev.ratelimit.store.Ticker;
import java.util.List;

/** Tells a policy's listeners, and the application, what a decision meant for that policy. */
final class DecisionReporter {

    private final EventQueue events;

    private final Bans bans;
    private final RefusalLog log = new RefusalLog();

    DecisionReporter(EventQueue events, Bans bans) {
        this.events = events;
        this.bans = bans;
    }

    /**
     * @param charges one policy's, for one key
     * @param allowed whether every policy in the decision had room
     */
    void report(List<PolicyCharge> charges, boolean allowed) {
        PolicyCharge refusing = null;
        PolicyCharge soft = null;
        boolean degraded = false;
        boolean certain = false;
        for (int i = 0; i < charges.size(); i++) {
            PolicyCharge charge = charges.get(i);
            degraded |= charge.degraded() && !charge.limit().isAdaptive();
            if (!charge.fits()) {
                if (charge.isUncertain()) {
                    charge.shortenWait();
                } else {
                    bans.offend(charge);
                    certain = true;
                }
                refusing = refusing == null || charge.outranks(refusing) ? charge : refusing;
            } else if (charge.isAboveSoftLimit()) {
                soft = charge;
            }
        }
        if (degraded) {
            publish(DecisionEvent.FALLBACK, charges.get(0));
        }
        if (refusing != null) {
            log.note(refusing);
            reportRefusal(refusing, certain);
        } else if (allowed) {
            if (!charges.get(0).isCountedAlready()) {
                publish(DecisionEvent.ALLOWED, charges.get(0));
            }
            if (soft != null) {
                reportSoftLimit(soft);
            }
        }
    }

    private void reportRefusal(PolicyCharge charge, boolean certain) {
        if (charge.isShadow() || !charge.hasFigures()) {
            publish(
                    charge.isShadow()
                            ? DecisionEvent.SHADOW_REFUSED
                            : charge.limit().isAdaptive() ? DecisionEvent.SHED : DecisionEvent.UNAVAILABLE,
                    charge);
            return;
        }
        publish(DecisionEvent.REFUSED, charge);
        RecentEvents recent = charge.state().events();
        if (certain && recent.isFirstRefusal(charge)) {
            events.add(event(RateLimitEvent.Type.REFUSED, charge));
        }
        if (recent.isEarlyRetry(charge)) {
            publish(DecisionEvent.EARLY_RETRY, charge);
        }
    }

    private void reportSoftLimit(PolicyCharge charge) {
        publish(DecisionEvent.SOFT_LIMIT, charge);
        if (!charge.isShadow() && charge.state().events().isFirstAboveSoftLimit(charge)) {
            events.add(event(RateLimitEvent.Type.SOFT_LIMIT_PASSED, charge));
        }
    }

    private static void publish(DecisionEvent event, PolicyCharge charge) {
        charge.policy().publish(event, charge.key());
    }

    private static RateLimitEvent event(RateLimitEvent.Type type, PolicyCharge charge) {
        return new RateLimitEvent(
                type,
                charge.policy().name(),
                charge.key().text(),
                charge.limit().capacity(),
                charge.remaining(),
                Ticker.instant(charge.resetAt()),
                charge.limit().periodName());
    }
}
