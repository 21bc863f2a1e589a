package dev.ratelimit.store.jdbc;

import dev.ratelimit.store.Ticker;

/** The database's clock, as this instance's own and the difference that the last query has shown. */
final class DatabaseClock {

    private final Ticker ticker;
    private final boolean own;
    private volatile long skew;

    /** With {@code own}, decisions follow the ticker instead, as tests need. */
    DatabaseClock(Ticker ticker, boolean own) {
        this.ticker = ticker;
        this.own = own;
    }

    long now() {
        return ticker.micros() + skew;
    }

    void set(long time) {
        skew = own ? 0 : time - ticker.micros();
    }
}
