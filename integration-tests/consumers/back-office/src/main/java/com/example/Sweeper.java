package com.example;

import dev.ratelimit.RateLimited;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
public class Sweeper {

    static final AtomicInteger SWEPT = new AtomicInteger();
    static final AtomicInteger SKIPPED = new AtomicInteger();

    @Scheduled(fixedDelay = 50)
    @RateLimited(limit = "2/h", key = "global", fallback = "skip")
    public void sweep() {
        SWEPT.incrementAndGet();
    }

    @SuppressWarnings("unused") // The limiter calls it.
    private void skip() {
        SKIPPED.incrementAndGet();
    }
}
