package dev.ratelimit.store;

import static java.util.Objects.requireNonNullElseGet;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What this instance remembers about one key under one limit. Each part belongs to one store, and is made on demand.
 */
public final class LimitState {

    /** This object and a counter. */
    static final int BYTES = 112;

    private final KeyState key;
    private final String name;

    /** The usage that {@link MemoryStore} keeps. Guarded by the key's monitor. */
    @Nullable
    CounterState counter;

    volatile @Nullable SharedUsage shared;
    volatile RefusalCache.@Nullable Entry refusal;
    volatile @Nullable Lease lease;
    volatile @Nullable ShardGroup shards;

    private volatile @Nullable Part part;

    /** Changes with each refund or reset, so that a refusal that was on its way meanwhile is not cached. */
    private volatile int refunds;

    /** When the key was last reset, on its store's clock. */
    private volatile long lastReset;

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

    /** The same key's state under another name. */
    public LimitState under(String other) {
        return key.limit(other);
    }

    public ClientKey caller() {
        return key.key();
    }

    public KeyDigest digest() {
        return key.key().digest();
    }

    /** This, or its successor if the key's state has been removed since it was looked up. */
    LimitState current() {
        return key.isRemoved() ? key.owner().get(key.key()).limit(name) : this;
    }

    /** Whether this instance has yet to see the key's usage in the shared store. */
    public boolean isUnread() {
        SharedUsage usage = shared;
        return usage == null || usage.isUnread();
    }

    /** What must come with a charge that is sent in this epoch; null in all but the first minutes after a restart. */
    public @Nullable History history(Epoch epoch, long now) {
        SharedUsage usage = shared;
        History lost = usage == null ? null : usage.history(epoch, now);
        return lost == null && now < epoch.recoversUntil() ? History.NONE : lost;
    }

    boolean holdsOnlyCopy() {
        SharedUsage usage = shared;
        return counter != null || (usage != null && usage.unwritten() > 0 && !usage.queued);
    }

    /** What was known of the key before this time, on the shared store's clock, is out of date. */
    public void forget(long time) {
        lastReset = time;
        forgetAnswers();
        Optional.ofNullable(shared).ifPresent(usage -> usage.forget(time));
    }

    boolean wasResetAfter(long time) {
        return lastReset > time;
    }

    /** Forgets what is only cached. */
    void forgetAnswers() {
        forgetRefusal();
        Optional.ofNullable(lease).ifPresent(Lease::expire);
        Optional.ofNullable(part).ifPresent(Part::forget);
    }

    /** The one part that a layer above the stores keeps under this name. */
    public <T extends Part> T part(Class<T> type, Supplier<T> maker) {
        Part known = part;
        return type.cast(known != null ? known : create(() -> part, () -> part = maker.get()));
    }

    /** The part, if it has been made. */
    public @Nullable Part part() {
        return part;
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
    public void forgetRefusal() {
        refunds++;
        refusal = null;
        Optional.ofNullable(shards).ifPresent(ShardGroup::forgetRefusal);
    }

    public void keepFor(long micros) {
        key.keepUntil(key.owner().now() + micros);
    }

    /** Tells the budget if a part has appeared or grown. */
    public void updateWeight() {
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
        SharedUsage known = shared;
        Part own = part;
        return (known == null ? 0 : known.bytes())
                + (own == null ? 0 : own.bytes())
                + (usage == null ? 0 : usage.entryBytes())
                + (refusal == null ? 0 : RefusalCache.Entry.BYTES)
                + (lease == null ? 0 : Lease.BYTES)
                + (group == null ? 0 : group.bytes());
    }

    /** Something that is kept with a key, within the same budget. */
    public interface Part {

        int bytes();

        /** It may be out of date. */
        default void forget() {}
    }
}
