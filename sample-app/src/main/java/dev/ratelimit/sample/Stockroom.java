package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.springframework.stereotype.Service;

/** A service that can be slowed, twice over: with load shedding and without. Each has a pool of its own. */
@Service
class Stockroom {

    static final Duration HEALTHY = Duration.ofMillis(20);

    private final ConnectionPool protectedPool = new ConnectionPool();
    private final ConnectionPool unprotectedPool = new ConnectionPool();
    private volatile Duration workTime = HEALTHY;

    /** Nothing tells the limiter the pool's size or the work time. The key only says among whom to be fair. */
    @RateLimited(concurrency = "adaptive", key = "#customer", showKey = "true")
    void checkWithShedding(String customer) throws InterruptedException, TimeoutException {
        protectedPool.query(workTime);
    }

    void checkWithoutShedding() throws InterruptedException, TimeoutException {
        unprotectedPool.query(workTime);
    }

    void setWorkTime(Duration workTime) {
        this.workTime = workTime;
    }
}
