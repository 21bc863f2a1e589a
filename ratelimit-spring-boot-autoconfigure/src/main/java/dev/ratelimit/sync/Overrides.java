package dev.ratelimit.sync;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.engine.Ban;
import dev.ratelimit.engine.BanChange;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.policy.RatePeriod;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Keeps this instance's policies in step with the stored overrides. */
public final class Overrides {

    /** For single callers. Every instance holds them all, and reads them all after each change. */
    public static final int MAX_OVERRIDES = 1_000;

    private static final Log log = LogFactory.getLog(Overrides.class);

    /** By then the store has said so itself, if the failure is of Redis as a whole. */
    private static final int FAILURES_WORTH_A_WARNING = 12;

    private final Engine engine;
    private final OverrideCache cache;
    private final OverrideEnforcer enforcer;

    private Map<String, String> enforced = Map.of();
    private List<PolicyOverride> formerBlocks = List.of();
    private int failures;

    private volatile List<PolicyOverride> inForce = List.of();

    Overrides(PolicyRegistry policies, Engine engine, @Nullable SyncStore store) {
        this.engine = engine;
        this.cache = new OverrideCache(store, engine.bans().list()::now);
        this.enforcer = new OverrideEnforcer(policies);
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
            throw new NotStoredException(engine.storeStatus().name() + " did not confirm the change: " + reason(failure)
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

    /** Reads the stored overrides and enforces them. False if the store did not answer, and those known stay. */
    synchronized boolean catchUp() {
        try {
            cache.catchUp();
            failures = 0;
            return true;
        } catch (RuntimeException failure) {
            failures = engine.storeStatus().degraded() ? 0 : failures + 1;
            if (failures == FAILURES_WORTH_A_WARNING) {
                log.warn("Cannot read the rate limit overrides, so those already known stay: " + reason(failure));
            }
            return false;
        } finally {
            enforce();
        }
    }

    /**
     * A block of format 1 stays in the hash, for instances that have not been upgraded, until it is lifted or replaced.
     */
    synchronized void removeSupersededBlocks() {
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

    /** How many microseconds until the next override ends. */
    Optional<Long> untilNextEnd() {
        Instant now = cache.now();
        return inForce.stream()
                .flatMap(override -> Stream.ofNullable(override.until()))
                .min(Comparator.naturalOrder())
                .map(until -> TimeUnit.MICROSECONDS.convert(Duration.between(now, until)));
    }

    /** Puts the known overrides in force, without those that have ended. */
    synchronized void enforce() {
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
}
