package dev.ratelimit.test;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.store.SystemTicker;
import java.time.Duration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.PropertySource;

/**
 * Lets a test move the limiter's time, clear its counts, and switch it off. Add it with
 * {@code @Import(RateLimitTester.class)} and inject it. Counts are then kept in memory, whatever store the
 * application names. In a slice such as {@code @WebMvcTest}, it also makes the limits apply.
 */
@Import(LimiterImports.class)
@PropertySource("classpath:dev/ratelimit/test/memory.properties")
public final class RateLimitTester {

    private final Engine engine;
    private final SystemTicker ticker;
    private final boolean enabled;

    RateLimitTester(Engine engine) {
        if (engine.isShared() || !(engine.ticker() instanceof SystemTicker clock)) {
            throw new IllegalStateException(
                    "RateLimitTester needs the memory store. Set ratelimit.store=memory in this test.");
        }
        this.engine = engine;
        this.ticker = clock;
        this.enabled = engine.enabled();
    }

    /** Moves the limiter's time forward. Work in flight keeps its concurrency slots. */
    public void advance(Duration time) {
        ticker.advance(time);
        engine.renewSlots();
    }

    /** Forgets all usage, credits and bans, returns to the real time, and switches limiting back on. */
    public void clear() {
        ticker.reset();
        engine.clear();
        engine.enable(enabled);
    }

    /** Allows everything until the next {@link #clear}. */
    public void switchOff() {
        engine.enable(false);
    }
}
