package dev.ratelimit.store;

import static java.util.Objects.requireNonNullElseGet;

import dev.ratelimit.key.KeyDigest;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What this instance remembers about one key under one limit. Each part belongs to one store, and is made on demand.
 */
public final class LimitState {

    /** This object and a counter. */
    static final int BYTES = 88;

    private final KeyState key;
    private final String name;

    /** The usage that {@link MemoryStore} keeps. Guarded by the key's lock. */
    @Nullable
    CounterState counter;

    volatile @Nullable CachedRefusal refusal;
    volatile @Nullable Lease lease;
    volatile @Nullable ShardGroup shards;
    private volatile @Nullable RecentEvents events;

    /** Changes with each refund or reset, so that a refusal that was on its way meanwhile is not cached. */
    private volatile int refunds;

    /** The most that its parts have weighed, which is what the budget has been told. */
    private volatile int partBytes;

    LimitState(KeyState key, String name) {
        this.key = key;
        this.name = name;
    }

    KeyState key() {
        return key;
    }

    String name() {
        return name;
    }

    public KeyDigest digest() {
        return key.key().digest();
    }

    /** This, or its successor if the key's state has been removed since it was looked up. */
    LimitState current() {
        return key.isRemoved() ? key.owner().get(key.key()).limit(name) : this;
    }

    public RecentEvents events() {
        RecentEvents known = events;
        return known != null ? known : create(() -> events, () -> events = new RecentEvents());
    }

    /** Makes a part unless another thread just has. */
    <T> T create(Supplier<@Nullable T> existing, Supplier<T> assignment) {
        synchronized (key) {
            T part = requireNonNullElseGet(existing.get(), assignment);
            updateWeight();
            return part;
        }
    }

    int refunds() {
        return refunds;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Any change will do.
    void forgetRefusal() {
        refunds++;
        refusal = null;
    }

    void keepFor(long micros) {
        key.keepUntil(key.owner().now() + micros);
    }

    /** Tells the budget if a part has appeared or grown. */
    void updateWeight() {
        if (weighParts() > partBytes) {
            synchronized (key) {
                int growth = Math.max(0, weighParts() - partBytes);
                partBytes = partBytes + growth;
                key.grow(growth);
            }
        }
    }

    private int weighParts() {
        CounterState usage = counter;
        ShardGroup group = shards;
        return (usage == null ? 0 : usage.entryBytes())
                + (refusal == null ? 0 : CachedRefusal.BYTES)
                + (lease == null ? 0 : Lease.BYTES)
                + (group == null ? 0 : group.bytes())
                + (events == null ? 0 : RecentEvents.BYTES);
    }
}
