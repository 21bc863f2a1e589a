package dev.ratelimit.override;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.engine.Ban;
import dev.ratelimit.engine.BanChange;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Periodic;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.redis.RedisStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Keeps this instance's policies in step with the stored overrides. It asks in the background, never in a request. */
public final class Overrides implements AutoCloseable {

    /** For single callers. Every instance holds them all, and reads them all after each change. */
    public static final int MAX_OVERRIDES = 1_000;

    private static final Log log = LogFactory.getLog(Overrides.class);
    /** How often it looks whether an override has ended or something waits to be sent, which costs Redis nothing. */
    private static final Duration TICK = Duration.ofMillis(500);

    /** By then the store has said so itself, if the failure is of Redis as a whole. */
    private static final int FAILURES_WORTH_A_WARNING = 6;

    private final Engine engine;
    private final OverrideCache cache;
    private final OverrideEnforcer enforcer;
    private final @Nullable NoticeExchange notices;
    private final @Nullable BanExchange bans;
    private final AtomicBoolean bansDue = new AtomicBoolean();
    private final ScheduledExecutorService poller;
    private Map<String, String> enforced = Map.of();
    private List<PolicyOverride> formerBlocks = List.of();
    private int failures;
    private volatile boolean caughtUp;
    private long polledAt;
    private long breaksPolled;
    private volatile List<PolicyOverride> inForce = List.of();

    public Overrides(PolicyRegistry policies, Engine engine) {
        Ticker ticker = engine.ticker();
        this.engine = engine;
        // With the memory store nobody else can change them, so the copy is all there is.
        OverrideStore store = engine.sharedStore() instanceof RedisStore redis
                ? new RedisOverrideStore(redis)
                : (expected, wanted) -> new OverrideStore.SwapResult(ticker.micros(), null);
        this.cache = new OverrideCache(store, ticker);
        this.enforcer = new OverrideEnforcer(policies);
        this.notices = engine.sharedStore() instanceof RedisStore redis
                ? new NoticeExchange(redis, engine.keyStates().notices())
                : null;
        this.poller = Executors.newSingleThreadScheduledExecutor(Periodic.threads("overrides"));
        this.bans = engine.sharedStore() instanceof RedisStore redis
                ? new BanExchange(redis, engine.bans().list())
                : null;
        engine.bans().list().onUnsent(this::sendBansSoon);
    }

    private void sendBansSoon() {
        if (bans != null && !poller.isShutdown() && !bansDue.getAndSet(true)) {
            poller.execute(() -> {
                bansDue.set(false);
                exchangeBans();
            });
        }
    }

    /** Reads them before it returns, so that a new instance's first request is already subject to them. */
    public void start(Duration pollInterval) {
        poll(pollInterval);
        Periodic.schedule(poller, pollInterval.compareTo(TICK) < 0 ? pollInterval : TICK, () -> poll(pollInterval));
    }

    /** The newest first. */
    public List<PolicyOverride> inForce() {
        return inForce;
    }

    /**
     * Stores the change and enforces it here; other instances follow. Even an empty change makes all of them give back
     * their leases and forget their refusals.
     *
     * @throws IllegalArgumentException if there would be too many overrides
     * @throws NotStoredException if Redis did not confirm it
     */
    public void apply(OverrideChange change) {
        apply(fields -> edit(fields, change));
    }

    private synchronized void apply(Consumer<Map<String, String>> edit) {
        try {
            cache.change(edit);
        } catch (CompletionException failure) {
            throw new NotStoredException("Redis did not confirm the change: " + reason(failure)
                    + ". Look at the overrides once it is back, and try again.");
        }
        enforce();
    }

    private void edit(Map<String, String> fields, OverrideChange change) {
        Instant now = cache.now();
        long before = StoredFormat.countForCallers(fields);
        fields.entrySet().removeIf(field -> {
            PolicyOverride stored = StoredFormat.read(field.getKey(), field.getValue());
            return stored != null && stored.endedBy(now);
        });
        change.removed().forEach(name -> fields.remove(StoredFormat.field(change.target(), name)));
        Instant until = change.lasting() == null ? null : now.plus(change.lasting());
        for (OverrideSetting setting : change.settings()) {
            fields.put(
                    StoredFormat.field(change.target(), setting.name()),
                    StoredFormat.value(new PolicyOverride(change.target(), setting, change.by(), now, until)));
        }
        if (StoredFormat.countForCallers(fields) > Math.max(before, MAX_OVERRIDES)) {
            throw new IllegalArgumentException("There are " + MAX_OVERRIDES
                    + " overrides for single callers already, which is the most. Remove some.");
        }
    }

    /** Catches up now, or keeps what it has if Redis does not answer. */
    public synchronized void refresh() {
        try {
            caughtUp = false;
            cache.catchUp();
            caughtUp = true;
            failures = 0;
        } catch (RuntimeException failure) {
            failures = engine.storeStatus().degraded() ? 0 : failures + 1;
            if (failures == FAILURES_WORTH_A_WARNING) {
                log.warn("Cannot read the rate limit overrides, so those already known stay: " + reason(failure));
            }
        }
        enforce();
        if (notices != null) {
            notices.exchange();
        }
        exchangeBans();
        removeSupersededBlocks();
    }

    /** A part at a time, so that a flood of bans leaves the thread free for overrides. */
    private void exchangeBans() {
        if (bans != null && bans.exchange()) {
            sendBansSoon();
        }
    }

    /**
     * A block of format 1 stays in the hash, for instances that have not been upgraded, until it is lifted or replaced.
     */
    private void removeSupersededBlocks() {
        List<String> superseded = formerBlocks.stream()
                .filter(block -> {
                    Ban known = engine.bans().list().all().get(idOf(block));
                    return known != null && known.at() > block.at().toEpochMilli() * RatePeriod.MILLISECOND;
                })
                .map(block -> StoredFormat.field(block.target(), OverrideSetting.Block.NAME))
                .toList();
        try {
            if (!superseded.isEmpty()) {
                apply(fields -> superseded.forEach(fields::remove));
            }
        } catch (NotStoredException unconfirmed) {
            // They are still listed, so the next poll tries again.
        }
    }

    private static Ban.Id idOf(PolicyOverride block) {
        return new Ban.Id(block.target().policy(), requireNonNull(block.target().key()));
    }

    private void copyToBans(PolicyOverride block) {
        Instant until = block.until();
        Ban ban = Ban.block(
                block.at().toEpochMilli() * RatePeriod.MILLISECOND,
                until == null ? null : Duration.between(block.at(), until),
                block.by());
        engine.bans().list().applyAutomatic(BanChange.restoring(idOf(block), ban));
    }

    /** An override that ends before the next tick gets a moment of its own, since callers may have been told it. */
    private void poll(Duration interval) {
        long breaks = engine.sharedStore() instanceof RedisStore redis ? redis.breaks() : 0;
        boolean unsure = breaks != breaksPolled
                || !caughtUp
                || !engine.bans().list().unsent(1).isEmpty();
        if (unsure || System.nanoTime() - polledAt >= interval.toNanos()) {
            polledAt = System.nanoTime();
            breaksPolled = breaks;
            refresh();
        } else {
            enforce();
            Optional.ofNullable(notices).ifPresent(NoticeExchange::send);
        }
        Instant now = cache.now();
        inForce.stream()
                .map(PolicyOverride::until)
                .filter(Objects::nonNull)
                .map(until -> Duration.between(now, until))
                .filter(left -> left.compareTo(TICK) < 0)
                .forEach(left -> {
                    var unused = poller.schedule(this::enforce, left.toMillis() + 1, TimeUnit.MILLISECONDS);
                });
    }

    private synchronized void enforce() {
        Instant now = cache.now();
        if (cache.fields().equals(enforced) && inForce.stream().noneMatch(each -> each.endedBy(now))) {
            return;
        }
        enforced = cache.fields();
        Map<Boolean, List<PolicyOverride>> byBeingBlock = enforced.entrySet().stream()
                .<@Nullable PolicyOverride>map(field -> StoredFormat.read(field.getKey(), field.getValue()))
                .filter(each -> each != null && !each.endedBy(now))
                .sorted(Comparator.comparing(PolicyOverride::at).reversed())
                .collect(Collectors.partitioningBy(each -> each.setting() instanceof OverrideSetting.Block));
        List<PolicyOverride> current = requireNonNull(byBeingBlock.get(false));
        formerBlocks = requireNonNull(byBeingBlock.get(true));
        formerBlocks.forEach(this::copyToBans);
        enforcer.enforce(current);
        if (!current.equals(inForce)) {
            log.info("Rate limit overrides in force: " + current.size());
        }
        inForce = current;
        engine.forgetLocalAnswers();
    }

    private static String reason(RuntimeException failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        return Objects.requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    }

    @Override
    public void close() {
        poller.shutdownNow();
        if (notices != null) {
            notices.send();
        }
        if (bans != null && !engine.bans().list().unsent(1).isEmpty()) {
            bans.exchange();
        }
    }
}
