package dev.ratelimit.store.redis;

import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Ticker;

/** Redis's clock, as this instance's own and the difference that replies have shown. */
final class RedisClock {

    /** Replies differ by less than this through their delay alone. */
    private static final long NOISE = 50 * RatePeriod.MILLISECOND;

    /** Keys expire by Redis's real clock, so under a test's they are kept until the test is long over. */
    private static final long TEST_GRACE_MILLIS = 3_600_000;

    private final Ticker ticker;
    private final boolean own;

    private volatile long skew;
    private volatile boolean refusedInScripts;

    /** With {@code own}, decisions follow the ticker instead of Redis's clock, as tests need. */
    RedisClock(Ticker ticker, boolean own) {
        this.ticker = ticker;
        this.own = own;
    }

    long now() {
        return ticker.micros() + skew;
    }

    /** The time that a script must be given; 0 if it can ask Redis. */
    long forScript() {
        return own || refusedInScripts ? now() : 0;
    }

    /** How much longer than needed keys are kept. */
    long graceMillis() {
        return own ? TEST_GRACE_MILLIS : refusedInScripts ? 1_000 : 1;
    }

    boolean refusedInScripts() {
        return refusedInScripts;
    }

    void refusedInScripts(boolean refused) {
        refusedInScripts = refused;
    }

    /** Redis had this time halfway through a round trip that has just ended. */
    void set(long time, long roundTripNanos) {
        if (!own) {
            skew = time + roundTripNanos / 2_000 - ticker.micros();
        }
    }

    /** The same, for a reply that matters only if one of the clocks has stepped. */
    void check(long time, long roundTripNanos) {
        if (!refusedInScripts && Math.abs(time - now()) > NOISE + roundTripNanos / 1_000) {
            set(time, roundTripNanos);
        }
    }
}
