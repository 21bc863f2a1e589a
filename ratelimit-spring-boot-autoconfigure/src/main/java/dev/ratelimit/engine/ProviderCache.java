package dev.ratelimit.engine;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.LimitProvider;
import dev.ratelimit.Limits;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.KeyState;
import dev.ratelimit.store.LimitState;
import dev.ratelimit.store.Periodic;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.WindowBoundary;
import java.time.Duration;
import java.time.ZonedDateTime;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One policy's answers from its {@link LimitProvider}. Each is kept with its key's state, and so within the same memory
 * budget. An answer is refreshed in the background towards the end of its time, and stands until there is another.
 */
public final class ProviderCache {

    /** The longest that requests wait for one look-up. */
    static final Duration LONGEST_WAIT = Duration.ofMillis(250);

    private static final Log log = LogFactory.getLog(ProviderCache.class);

    /** With the queue, this bounds what invented keys can ask of the application's database. */
    private static final int THREADS = 8;

    private static final int MAX_QUEUED = 1_000;
    private static final int MOST_UNKNOWN_A_SECOND = 200;
    private static final int LONGEST_KEY = 4_096;
    private static final long RETRY_AFTER = RatePeriod.SECOND;

    /** How long a customer's answer is kept without a request, in case the provider is failing by the next. */
    private static final long KEPT_FOR = RatePeriod.DAY;

    private final Supplier<LimitProvider> provider;
    private final String policyName;
    private final long ttl;
    private final String stateName;
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS,
            THREADS,
            10,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(MAX_QUEUED),
            Periodic.threads("provider"));
    private final AtomicBoolean loggedFailure = new AtomicBoolean();
    private final AtomicBoolean loggedMalformed = new AtomicBoolean();

    /** Whether the latest look-up failed or was slow, so that a key with an answer should not wait for another. */
    private volatile boolean failing;

    /** The new keys that the provider has not known, in the second that began then. */
    private final AtomicInteger unknown = new AtomicInteger();

    private long unknownSince;

    public ProviderCache(Supplier<LimitProvider> provider, Duration ttl, PolicyDefinition definition) {
        this.provider = provider;
        this.policyName = definition.name();
        this.ttl = TimeUnit.MICROSECONDS.convert(ttl);
        this.stateName = definition.name() + ":provided";
        threads.allowCoreThreadTimeOut(true);
    }

    /** The name of the state that holds a key's answer. */
    String stateName() {
        return stateName;
    }

    Entry entry(KeyState key) {
        return key.limit(stateName).part(Entry.class, Entry::new);
    }

    /** Returns what a request should wait for first, which may be complete. */
    CompletableFuture<Void> refreshIfDue(Policy policy, ClientKey key, KeyState state, Entry entry, long now) {
        if (now >= entry.refreshAt
                && key.kind() != ClientKey.Kind.DIGEST
                && (entry.answered || !hasMetTooManyUnknown(now))) {
            entry.refresh(policy, key.text(), state.limit(stateName), now);
        }
        return entry.answered && (now < entry.expiresAt || failing) ? Store.DONE : entry.awaited;
    }

    private synchronized boolean hasMetTooManyUnknown(long now) {
        if (Math.abs(now - unknownSince) > RatePeriod.SECOND) {
            unknownSince = now;
            unknown.set(0);
        }
        return unknown.get() >= MOST_UNKNOWN_A_SECOND;
    }

    /** What is cached for the key that has this state, if anything. */
    @Nullable
    EnforcedAllowance cached(LimitState ofKey) {
        return ofKey.under(stateName).part(Entry.class, Entry::new).allowance();
    }

    private @Nullable EnforcedAllowance read(@Nullable Limits answer, Policy policy) {
        if (answer == null) {
            return null;
        }
        PolicyDefinition definition = policy.definition();
        String plan = policy.limits().planName(answer.planName());
        Allowance base = answer.planName() == null
                ? definition.own().withRates(Rate.parseAllowance(requireNonNullElse(answer.rates(), "")))
                : definition.plans().get(plan);
        if (base == null) {
            throw new IllegalArgumentException("It names a plan that the policy lacks. Add it under plans.");
        }
        ZonedDateTime anchor = answer.anchor();
        Allowance allowance = new Allowance(
                base.rates(),
                answer.concurrency() != null ? answer.concurrency() : base.concurrency(),
                anchor == null ? base.renewal() : base.renewal().from(anchor));
        EnforcedAllowance enforced = EnforcedAllowance.of(allowance, definition, plan);
        // A date that is out of range must fail here, and not in a request.
        enforced.limits().forEach(limit -> WindowBoundary.near(System.currentTimeMillis() * 1_000, limit));
        return enforced;
    }

    /** What is known of one key. */
    final class Entry implements LimitState.Part {

        private volatile boolean answered;
        private volatile @Nullable EnforcedAllowance allowance;
        private volatile long refreshAt;
        private volatile long expiresAt;

        /** Completes when the look-up that is under way ends, or has been waited for long enough. */
        private volatile CompletableFuture<Void> awaited = Store.DONE;

        private boolean lookingUp;
        private boolean forgotten;

        /** Whether the provider has ever answered. */
        boolean isAnswered() {
            return answered;
        }

        /** Null for the policy's own limits. */
        @Nullable
        EnforcedAllowance allowance() {
            return allowance;
        }

        private synchronized void refresh(Policy policy, String key, LimitState state, long now) {
            if (lookingUp || now < refreshAt) {
                return;
            }
            CompletableFuture<Void> ended = new CompletableFuture<>();
            try {
                threads.execute(() -> {
                    lookUp(policy, key, state, now);
                    ended.complete(null);
                });
            } catch (RejectedExecutionException full) {
                refreshAt = now + RETRY_AFTER;
                policy.publish(DecisionEvent.PROVIDER_ERROR, null);
                return;
            }
            lookingUp = true;
            forgotten = false;
            awaited = ended.orTimeout(LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                    .exceptionally(slow -> {
                        failing = true;
                        return null;
                    });
        }

        private void lookUp(Policy policy, String key, LimitState state, long askedAt) {
            Limits answer = null;
            try {
                answer = key.length() > LONGEST_KEY ? null : provider.get().find(policyName, key);
                EnforcedAllowance found = read(answer, policy);
                failing = false;
                unknown.addAndGet(answer == null && !answered ? 1 : 0);
                state.keepFor(found == null ? ttl : Math.max(ttl, KEPT_FOR));
                accept(found, askedAt);
                state.updateWeight();
            } catch (Exception | Error failure) {
                failing |= answer == null;
                report(failure, answer);
                policy.publish(DecisionEvent.PROVIDER_ERROR, null);
                retry(askedAt + (answer == null ? Math.min(ttl, RETRY_AFTER) : ttl));
            }
        }

        private synchronized void accept(@Nullable EnforcedAllowance found, long askedAt) {
            allowance = Objects.equals(found, allowance) ? allowance : found;
            answered = true;
            expiresAt = forgotten ? 0 : askedAt + ttl;
            retry(askedAt + ttl - ttl / 5);
        }

        /** An answer that was asked for before the key was invalidated may be the old one. */
        private synchronized void retry(long at) {
            refreshAt = forgotten ? 0 : at;
            lookingUp = false;
        }

        @Override
        public synchronized void forget() {
            forgotten = true;
            refreshAt = 0;
            expiresAt = 0;
        }

        @Override
        public int bytes() {
            EnforcedAllowance known = allowance;
            return 120 + (known == null ? 0 : 200 + 220 * known.limits().size());
        }
    }

    /** An exception's message could quote a caller's key, so only its type is logged. */
    private void report(Throwable failure, @Nullable Limits malformed) {
        String subject = "The provider of rate limit policy '" + policyName + "' ";
        String consequence = " Callers keep its last good answer, and further failures are only counted.";
        if (malformed != null && !loggedMalformed.getAndSet(true)) {
            log.warn((subject + "answered " + malformed + ": " + failure.getMessage()).replaceAll("\\p{Cntrl}", " ")
                    + consequence);
        } else if (malformed == null && !loggedFailure.getAndSet(true)) {
            log.warn(subject + "failed with " + failure.getClass().getName() + "." + consequence);
        }
    }
}
