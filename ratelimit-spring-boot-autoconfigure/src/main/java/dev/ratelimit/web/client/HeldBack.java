package dev.ratelimit.web.client;

import dev.ratelimit.Decision;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** The refusal of a call because the server has asked for a pause, during which it allows nothing. */
record HeldBack(String policy, Duration left, Instant resetAt) implements Decision {

    @Override
    public boolean allowed() {
        return false;
    }

    @Override
    public boolean unavailable() {
        return false;
    }

    @Override
    public long limit() {
        return 0;
    }

    @Override
    public long remaining() {
        return 0;
    }

    @Override
    public Optional<Duration> retryAfter() {
        return Optional.of(left);
    }

    @Override
    public void settle(long cost) {}

    @Override
    public void release() {}
}
