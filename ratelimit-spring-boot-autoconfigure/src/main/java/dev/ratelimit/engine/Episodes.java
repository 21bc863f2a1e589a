package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Key;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Ticker;
import java.util.function.Consumer;

/** Notices when a key starts being refused or passes its soft limit, and when it retries too soon. */
final class Episodes {

    private static final int MAX_ENTRIES = 100_000;

    private final Consumer<RateLimitEvent> events;
    private final Cache<Subject, Episode> episodes = Caffeine.newBuilder()
            .maximumSize(MAX_ENTRIES)
            .executor(Runnable::run)
            .build();

    Episodes(Consumer<RateLimitEvent> events) {
        this.events = events;
    }

    void refused(Standing standing) {
        Outcome outcome = standing.outcome();
        Episode episode = note(RateLimitEvent.Type.REFUSED, standing);
        if (outcome.at() < episode.retryAt) {
            standing.claim().signal(Signal.EARLY_RETRY);
        } else if (outcome.retryIn() != Outcome.NEVER) {
            episode.retryAt = outcome.at() + outcome.retryIn();
        }
    }

    void passedSoftLimit(Standing standing) {
        note(RateLimitEvent.Type.SOFT_LIMIT_PASSED, standing);
    }

    void clear() {
        episodes.invalidateAll();
    }

    private Episode note(RateLimitEvent.Type type, Standing standing) {
        Limit limit = standing.limit();
        Outcome outcome = standing.outcome();
        Claim claim = standing.claim();
        // With the count, so that running out again after an upgrade is news.
        Subject subject =
                new Subject(type, limit.name(), limit.count(), claim.caller().key());
        Episode known = episodes.getIfPresent(subject);
        if (known != null && outcome.at() < known.endsAt) {
            return known;
        }
        Episode fresh = new Episode(
                limit.algorithm() == Algorithm.FIXED_WINDOW
                        ? outcome.resetAt()
                        : outcome.at() + limit.period().micros());
        Episode current =
                episodes.asMap().merge(subject, fresh, (old, added) -> outcome.at() < old.endsAt ? old : added);
        if (current == fresh) {
            events.accept(new RateLimitEvent(
                    type,
                    claim.policy().name(),
                    claim.caller().text(),
                    limit.capacity(),
                    outcome.remaining(),
                    Ticker.instant(outcome.resetAt())));
        }
        return requireNonNull(current);
    }

    private record Subject(RateLimitEvent.Type type, String limit, long count, Key key) {}

    private static final class Episode {
        final long endsAt;
        volatile long retryAt;

        Episode(long endsAt) {
            this.endsAt = endsAt;
        }
    }
}
