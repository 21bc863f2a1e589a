package dev.ratelimit.store;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.key.KeySecret;
import dev.ratelimit.policy.RatePeriod;
import java.util.Collections;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * All that this instance remembers about keys, within one memory budget. A key's state is removed once it stops
 * mattering. Past the budget the least used keys are evicted, so that a flood of fresh keys does not free a busy one.
 */
public final class KeyStates {

    /** A state is kept this much longer than it matters, which also covers the time until its first answer. */
    private static final long GRACE = 2 * RatePeriod.SECOND;

    private static final int SWEEPS_PER_PASS = 200;
    private static final int FEWEST_CHECKS_PER_SWEEP = 100;

    private final Ticker ticker;
    private final long maxBytes;

    /** Caffeine's own expiry would read a clock and record an access on every look-up, so {@link #sweep} does it. */
    private final Cache<ClientKey, KeyState> states;

    private final Notices notices;
    private final Warning full = new Warning(
            "memory-full",
            "The rate limiter has used its quarter of the heap, and is forgetting the usage of its quietest callers."
                    + " Give the application more memory, or keep the counts in Redis.");

    private volatile @Nullable KeySecret secret;
    private int noticesBeforePass;
    private Iterator<KeyState> pass = Collections.emptyIterator();
    private int checksPerSweep;

    /** The budget is a quarter of the heap. */
    public KeyStates(Ticker ticker) {
        this(ticker, Runtime.getRuntime().maxMemory() / 4);
    }

    KeyStates(Ticker ticker, long maxBytes) {
        this.ticker = ticker;
        this.maxBytes = maxBytes;
        this.notices = new Notices(maxBytes / 16);
        this.states = Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(maxBytes)
                .<ClientKey, KeyState>weigher((key, state) -> state.bytes())
                .evictionListener((key, state, cause) -> evicted(requireNonNull(state)))
                .build();
    }

    private void evicted(KeyState state) {
        state.markRemoved();
        if (state.holdsOnlyCopy(ticker.micros())) {
            full.raise(1);
        }
    }

    /** Raised for each key that is evicted with usage that still counts. */
    public Warning full() {
        return full;
    }

    public Notices notices() {
        return notices;
    }

    Iterator<KeyState> iterator() {
        return states.asMap().values().iterator();
    }

    public long maxBytes() {
        return maxBytes;
    }

    /** Call it before the first key is met. */
    public void useSecret(@Nullable KeySecret given) {
        secret = given;
    }

    /** The key, with the digest that this application stores it under. */
    public ClientKey keyed(ClientKey key) {
        KeySecret known = secret;
        return known == null ? key : key.under(known);
    }

    public KeyState get(ClientKey key) {
        KeyState state = states.getIfPresent(key);
        if (state == null || state.isRemoved()) {
            return create(key.isPlain() ? keyed(key) : ClientKey.of(keyed(key).digest()));
        }
        notices.deliverTo(state);
        return state;
    }

    private KeyState create(ClientKey key) {
        KeyState fresh = new KeyState(this, key, ticker.micros());
        return requireNonNull(states.asMap().merge(key, fresh, (old, added) -> old.isRemoved() ? added : old));
    }

    /** The key that has this digest, with its text if that is known. It searches every key, so it is for operators. */
    public ClientKey find(KeyDigest digest) {
        return states.asMap().keySet().stream()
                .filter(key -> key.isPlain() && key.digest().equals(digest))
                .findAny()
                .orElse(ClientKey.of(digest));
    }

    void resized(KeyState state) {
        states.asMap().replace(state.key(), state, state);
    }

    public long now() {
        return ticker.micros();
    }

    /**
     * Checks the next few keys, and removes those that no longer matter. Call it from one thread, 20 times a second.
     */
    public void sweep() {
        if (!pass.hasNext()) {
            notices.delivered(noticesBeforePass);
            noticesBeforePass = notices.latest();
            pass = iterator();
            checksPerSweep = (int) Math.max(FEWEST_CHECKS_PER_SWEEP, size() / SWEEPS_PER_PASS);
        }
        long cutoff = ticker.micros() - GRACE;
        for (int i = 0; i < checksPerSweep && pass.hasNext(); i++) {
            KeyState state = pass.next();
            notices.deliverTo(state);
            if (state.expire(cutoff)) {
                states.asMap().remove(state.key(), state);
            }
        }
    }

    /** Forgets every key, and with it the memory store's usage. */
    public void clear() {
        states.asMap().values().forEach(KeyState::markRemoved);
        states.asMap().values().removeIf(KeyState::isRemoved);
    }

    long size() {
        states.cleanUp();
        return states.estimatedSize();
    }
}
