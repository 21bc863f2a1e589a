package dev.ratelimit.engine;

import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.Warning;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This instance's copy of the bans, by which it refuses without asking, in an outage too. It is bounded. A policy whose
 * bans do not all fit has them checked in the store.
 */
public final class BanList {

    private static final int BYTES_PER_BAN = 200;
    private static final int MAX_UNSENT = 10_000;
    private static final long SWEEP = 10 * RatePeriod.SECOND;

    private final Map<Ban.Id, Ban> bans = new ConcurrentHashMap<>();
    private final Map<String, Long> incompleteUntil = new ConcurrentHashMap<>();
    /** Changes that somebody asked for have a queue of their own, which no flood of offences can fill or hold up. */
    private final BlockingQueue<BanChange> requested = new LinkedBlockingQueue<>(MAX_UNSENT);

    private final BlockingQueue<BanChange> automatic = new LinkedBlockingQueue<>(MAX_UNSENT);
    private final long capacity;
    private final Ticker clock;

    /** Null where the bans are stored elsewhere too, so that one which does not fit is not lost. */
    private final @Nullable Warning full;

    private volatile Runnable sendSoon = () -> {};
    private volatile boolean empty = true;
    private long sweptAt;

    BanList(long maxBytes, Ticker clock, @Nullable Warning full) {
        this.capacity = maxBytes / BYTES_PER_BAN;
        this.clock = clock;
        this.full = full;
    }

    public long now() {
        return clock.micros();
    }

    /** True until the first ban, so that an application without any pays nothing. */
    boolean isUnused() {
        return empty;
    }

    /** Null unless the key is banned now. */
    public @Nullable Ban inForce(Ban.Id id) {
        Ban ban = bans.get(id);
        return ban != null && ban.isInForce(now()) ? ban : null;
    }

    /** Ended and lifted ones too. */
    public Map<Ban.Id, Ban> all() {
        return Collections.unmodifiableMap(bans);
    }

    boolean isIncomplete(String policy) {
        return !incompleteUntil.isEmpty() && incompleteUntil.containsKey(policy);
    }

    /** Applies it here at once, and has it stored first, in place of the key's offences that are still waiting. */
    synchronized void applyRequested(BanChange change) {
        automatic.removeIf(earlier -> earlier.id().equals(change.id()));
        apply(change, requested, true);
    }

    /** Applies it here at once, and has it stored if that changes anything. */
    public synchronized void applyAutomatic(BanChange change) {
        apply(change, automatic, false);
    }

    private void apply(BanChange change, Queue<BanChange> unsent, boolean evenIfUnchanged) {
        Ban next = change.applyTo(bans.get(change.id()));
        boolean kept = next == null || put(change.id(), next);
        if (full != null) {
            Optional.ofNullable(next).filter(made -> kept).ifPresent(change.onMade());
            change.stored().complete(kept);
        } else if ((next != null || evenIfUnchanged) && unsent.offer(change)) {
            sendSoon.run();
        } else {
            change.stored().complete(false);
        }
    }

    /** Takes what the store has, unless this instance knows of something later. */
    public synchronized void learn(Ban.Id id, Ban ban) {
        Ban known = bans.get(id);
        if (known == null || known.at() <= ban.at()) {
            put(id, ban);
        }
    }

    /** Takes the store's outcome of a change, unless a later change of the key is on its way. */
    public synchronized void settle(BanChange change, @Nullable Ban stored) {
        if (!requested.remove(change)) {
            automatic.remove(change);
        }
        if (requested.stream().noneMatch(later -> later.id().equals(change.id()))) {
            Optional.ofNullable(stored).ifPresentOrElse(ban -> put(change.id(), ban), () -> bans.remove(change.id()));
        }
    }

    /** A flood of automatic bans leaves room for blocks. */
    private boolean put(Ban.Id id, Ban ban) {
        empty = false;
        if (bans.containsKey(id) || bans.size() < (ban.isBlock() ? capacity : capacity * 3 / 4)) {
            bans.put(id, ban);
            return true;
        }
        if (full != null) {
            full.raise(1);
        } else if (ban.isInForce(now())) {
            incompleteUntil.merge(id.policy(), ban.until(), Math::max);
        }
        return false;
    }

    /** The oldest changes that the store has yet to get. Each stays until it is {@link #settle}d. */
    public List<BanChange> unsent(int most) {
        return Stream.concat(requested.stream(), automatic.stream()).limit(most).toList();
    }

    /** The store has not taken it, so it goes behind the others, whose keys may be on a server that works. */
    public synchronized void postpone(BanChange change) {
        change.stored().complete(false);
        Stream.of(requested, automatic).filter(queue -> queue.remove(change)).forEach(queue -> queue.add(change));
    }

    /** The task must not block. */
    public void onUnsent(Runnable task) {
        sendSoon = task;
    }

    public void forget(Predicate<Ban.Id> which) {
        bans.keySet().removeIf(which);
    }

    /** When it is crowded, bans that have ended are forgiven early. Call it from one thread. */
    void sweep() {
        long now = now();
        if (!empty && Math.abs(now - sweptAt) > SWEEP) {
            sweptAt = now;
            boolean crowded = bans.size() > capacity / 2;
            bans.values().removeIf(ban -> now >= (crowded ? ban.until() : ban.keptUntil()));
            incompleteUntil.values().removeIf(until -> now >= until);
        }
    }
}
