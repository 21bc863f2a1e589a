package dev.ratelimit.engine;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.WindowBoundary;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Publishes {@link RateLimitEvent}s to the application, by settled usage and once in the whole fleet. An instance wins
 * the right to publish by taking the only permit of a limit that lasts for the period.
 */
final class Events {

    private static final int BYTES_BESIDE_THE_KEY = 200;

    private final Store store;
    private final boolean shared;
    private final Consumer<RateLimitEvent> listener;
    private final Executor thread;
    private final long maxBytes;
    private final AtomicLong bytes = new AtomicLong();

    Events(Store store, boolean shared, Consumer<RateLimitEvent> listener, Executor thread, long maxBytes) {
        this.store = store;
        this.shared = shared;
        this.listener = listener;
        this.thread = thread;
        this.maxBytes = maxBytes;
    }

    void refused(Hold hold, Receipt refusal) {
        check(RateLimitEvent.Type.REFUSED, hold, refusal);
        // The soft limit may have been passed during an outage.
        if (hold.policy().definition().softLimit() < 1) {
            aboveSoftLimit(hold, refusal);
        }
    }

    /** The receipt shows its key above the soft limit, reservations included. Settled usage may be there too. */
    void aboveSoftLimit(Hold hold, Receipt receipt) {
        check(RateLimitEvent.Type.SOFT_LIMIT_PASSED, hold, receipt);
    }

    /** More of the hold's usage has become settled. A policy that spares the store looks only when it is near. */
    void settled(Hold hold) {
        if (hold.policy().definition().softLimit() < 1) {
            boolean exact = hold.policy().definition().distribution().consistency() == Consistency.EXACT;
            LimitStatus.of(List.of(hold)).stream()
                    .filter(status -> exact ? status.isAnnounced() : status.isAboveSoftLimit())
                    .filter(status -> !status.limit().slots())
                    .forEach(status -> aboveSoftLimit(hold, status.receipt()));
        }
    }

    private void check(RateLimitEvent.Type type, Hold hold, Receipt cause) {
        RecentEvents recent = RecentEvents.of(cause.charge().state());
        if (!recent.isDue(type, cause.limit(), cause.at())) {
            return;
        }
        double softLimit = hold.policy().definition().softLimit();
        var unused = SettledUsage.read(store, hold, cause)
                .thenAccept(found -> found.filter(usage ->
                                type == RateLimitEvent.Type.REFUSED ? usage.refuses() : usage.isAbove(softLimit))
                        .ifPresent(usage -> publishOnce(type, hold, cause, usage, recent)));
    }

    private void publishOnce(
            RateLimitEvent.Type type, Hold hold, Receipt cause, SettledUsage usage, RecentEvents recent) {
        Limit limit = cause.limit();
        boolean fixed = limit.algorithm() == Algorithm.FIXED_WINDOW;
        long now = usage.look().at();
        long periodEnd = fixed
                ? WindowBoundary.near(now, limit).firstAfter(now)
                : now + limit.period().micros();
        // A reservation's own receipt is from before it was settled.
        boolean outdated = hold.isReservation() && cause.fits();
        RateLimitEvent event = new RateLimitEvent(
                type,
                hold.policy().name(),
                hold.request().key().text(),
                limit.capacity(),
                outdated ? usage.remaining() : cause.remaining(),
                Ticker.instant(outdated ? usage.look().resetAt() : cause.resetAt()),
                limit.periodName());
        if (!shared) {
            if (recent.publish(type, limit, now, periodEnd)) {
                cause.charge().state().keepFor(periodEnd - now);
                publish(event);
            }
            return;
        }
        Limit once = new Limit(
                (type == RateLimitEvent.Type.REFUSED ? "_refused:" : "_soft:") + limit.name() + ":" + limit.count(),
                fixed ? Algorithm.FIXED_WINDOW : Algorithm.TOKEN_BUCKET,
                1,
                limit.period(),
                1,
                limit.renewal(),
                limit.distribution().with(OnFailure.CLOSED, Consistency.EXACT, 1),
                Limit.Kind.RATE);
        var unused = store.apply(
                        new Charge(Action.TAKE, once, cause.charge().state().under(once.name()), 1))
                .thenAccept(right -> {
                    if (!right.degraded()) {
                        recent.publish(type, limit, now, right.resetAt());
                    }
                    if (right.isTaken()) {
                        publish(event);
                    }
                });
    }

    /** Hands it to the application on a thread of its own. While too many bytes of events wait, it is dropped. */
    void publish(RateLimitEvent event) {
        long size = BYTES_BESIDE_THE_KEY + (long) Character.BYTES * event.key().length();
        if (bytes.getAndUpdate(waiting -> waiting < maxBytes ? waiting + size : waiting) < maxBytes) {
            try {
                thread.execute(() -> {
                    bytes.addAndGet(-size);
                    listener.accept(event);
                });
            } catch (RejectedExecutionException closed) {
                // The application has stopped, and its listeners with it.
            }
        }
    }
}
