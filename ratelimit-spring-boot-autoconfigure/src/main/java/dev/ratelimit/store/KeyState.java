package dev.ratelimit.store;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.RatePeriod;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What this instance remembers about one key. Its monitor guards the key's usage in memory. */
public final class KeyState {

    /** The cache's entry, the key without its characters, and this object. */
    private static final int BYTES = 208;

    /** How much it would matter to forget a key while the shared store is away. */
    enum Worth {
        NONE,
        /** One request that is stored nowhere else, or that has spent its limit. */
        LOW,
        /** More usage that is stored nowhere else, or a spent quota. */
        HIGH
    }

    private final KeyStates owner;
    private final ClientKey key;

    /** Most keys meet one limit, which then needs no map. */
    private volatile @Nullable LimitState first;

    private volatile Map<String, LimitState> others = Map.of();
    private volatile int bytes;
    private volatile boolean removed;
    private volatile long mattersUntil;

    /** The number of the latest of the {@link Notices} that it has had. */
    volatile int noticesSeen;

    KeyState(KeyStates owner, ClientKey key, long now) {
        this.owner = owner;
        this.key = key;
        this.mattersUntil = now;
        this.noticesSeen = owner.notices().latest();
        this.bytes = BYTES + key.text().length() + LimitState.BYTES;
    }

    /** It has no text unless it is {@link ClientKey#isPlain}. */
    public ClientKey key() {
        return key;
    }

    /** The state under the limit of this name, which outlives a change of count or plan. */
    public LimitState limit(String name) {
        LimitState state = find(name);
        return state != null ? state : add(name);
    }

    void forEachLimit(Consumer<LimitState> action) {
        LimitState state = first;
        if (state != null) {
            action.accept(state);
            others.values().forEach(action);
        }
    }

    public void forgetRefusals() {
        forEachLimit(LimitState::forgetRefusal);
    }

    Worth worth(long now) {
        return usages().map(usage -> usage.worth(now))
                .max(Comparator.naturalOrder())
                .orElse(Worth.NONE);
    }

    Stream<SharedUsage> usages() {
        return limits().flatMap(state -> Stream.ofNullable(state.shared));
    }

    private Stream<LimitState> limits() {
        return Stream.concat(Stream.ofNullable(first), others.values().stream());
    }

    /** Whether it holds usage that still counts and is stored nowhere else. */
    boolean holdsOnlyCopy(long now) {
        return mattersUntil - RatePeriod.SECOND > now && limits().anyMatch(LimitState::holdsOnlyCopy);
    }

    @Nullable
    LimitState find(String name) {
        LimitState state = first;
        return state == null || state.name().equals(name) ? state : others.get(name);
    }

    private synchronized LimitState add(String name) {
        LimitState state = find(name);
        if (state != null) {
            return state;
        }
        state = new LimitState(this, name);
        if (first == null) {
            first = state;
        } else {
            Map<String, LimitState> all = new HashMap<>(others);
            all.put(name, state);
            others = Map.copyOf(all);
            grow(LimitState.BYTES + 32);
        }
        return state;
    }

    KeyStates owner() {
        return owner;
    }

    int bytes() {
        return bytes;
    }

    synchronized void grow(int more) {
        bytes = (int) Math.min(Integer.MAX_VALUE, (long) bytes + more);
        owner.resized(this);
    }

    /** The time is on this instance's clock. It is rounded up, so that a busy key seldom has to write it. */
    void keepUntil(long time) {
        if (time > mattersUntil) {
            synchronized (this) {
                mattersUntil = Math.max(mattersUntil, time + RatePeriod.SECOND);
            }
        }
    }

    /** Marks it as removed if it stopped mattering before the cutoff, and tells whether it is. */
    boolean expire(long cutoff) {
        if (mattersUntil < cutoff) {
            synchronized (this) {
                removed = removed || mattersUntil < cutoff;
            }
        }
        return removed;
    }

    void markRemoved() {
        removed = true;
    }

    boolean isRemoved() {
        return removed;
    }
}
