package dev.ratelimit.engine;

import dev.ratelimit.policy.Mode;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.Ticker;

/** Tells a policy's listeners, and the log, what a decision meant for that policy. */
final class DecisionReporter {

    private final Events events;
    private final Ticker storeClock;
    private final RefusalLog log = new RefusalLog();

    DecisionReporter(Events events, Ticker storeClock) {
        this.events = events;
        this.storeClock = storeClock;
    }

    /** Every policy in the decision had room. {@code counts} is false if an earlier stage has reported the request. */
    void allowed(Hold hold, boolean counts) {
        reportFallback(hold);
        if (counts) {
            publish(DecisionEvent.ALLOWED, hold.request());
        }
        boolean aboveSoftLimit = false;
        for (int i = 0; i < hold.answers(); i++) {
            Receipt receipt = hold.receipt(i);
            if (!receipt.degraded()) {
                hold.policy().state().publishUsage(receipt);
            }
            if (hold.policy().definition().softLimit() < 1 && new LimitStatus(hold, receipt).isAboveSoftLimit()) {
                aboveSoftLimit = true;
                // A reservation's turn comes when it is settled.
                if (!hold.isShadow()
                        && !receipt.degraded()
                        && (!hold.isReservation() || receipt.limit().slots())) {
                    events.aboveSoftLimit(hold, receipt);
                }
            }
        }
        if (aboveSoftLimit) {
            publish(DecisionEvent.SOFT_LIMIT, hold.request());
        }
    }

    /** Some policy in the decision had no room, though perhaps not this one. */
    void refused(Hold hold) {
        reportFallback(hold);
        LimitStatus refusing = null;
        for (int i = 0; i < hold.answers(); i++) {
            if (!hold.receipt(i).fits()) {
                LimitStatus status = new LimitStatus(hold, hold.receipt(i));
                refusing = refusing == null || status.outranks(refusing) ? status : refusing;
            }
        }
        if (refusing != null) {
            refused(refusing);
        }
    }

    void refused(LimitStatus status) {
        PermitRequest request = status.hold.request();
        Receipt refusal = status.receipt();
        if (log.isOn()) {
            log.note(RefusalDetails.of(status), status.hold.isShadow());
        }
        if (status.hold.isShadow() || !refusal.hasFigures()) {
            publish(status.hold.isShadow() ? DecisionEvent.SHADOW_REFUSED : DecisionEvent.UNAVAILABLE, request);
            return;
        }
        publish(DecisionEvent.REFUSED, request);
        if (RecentEvents.of(refusal.charge().state()).isEarlyRetry(refusal)) {
            publish(DecisionEvent.EARLY_RETRY, request);
        }
    }

    void turnedAway(UncountedDecision refusal, PermitRequest request) {
        boolean shadow = request.policy().mode() == Mode.SHADOW;
        if (log.isOn()) {
            log.note(RefusalDetails.of(refusal), shadow);
        }
        boolean shed = refusal.reason() == UncountedDecision.Reason.OVERLOADED;
        publish(shadow ? DecisionEvent.SHADOW_REFUSED : shed ? DecisionEvent.SHED : DecisionEvent.UNAVAILABLE, request);
    }

    /** Whether one of its limits has told its key a wait that has yet to pass. */
    boolean hasLatelyRefused(Hold hold) {
        return hold.allowance().limits().stream()
                .anyMatch(limit -> hold.request().state().limit(limit.name()).part() instanceof RecentEvents recent
                        && recent.isWaiting(storeClock.micros()));
    }

    private static void reportFallback(Hold hold) {
        for (int i = 0; i < hold.answers(); i++) {
            if (hold.receipt(i).degraded()) {
                publish(DecisionEvent.FALLBACK, hold.request());
                return;
            }
        }
    }

    private static void publish(DecisionEvent event, PermitRequest request) {
        request.policy().state().publish(event, request.key());
    }
}
