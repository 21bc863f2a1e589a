package dev.ratelimit.rule;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** A request's decision as its handler sees it. It is a live view, since arguments are resolved before the aspect runs. */
public record LedgerDecision(Ledger ledger) implements Decision {

    private Decision now() {
        return Verdict.viewOf(ledger.standings());
    }

    @Override
    public boolean allowed() {
        return now().allowed();
    }

    @Override
    public boolean unavailable() {
        return now().unavailable();
    }

    @Override
    public String policy() {
        return now().policy();
    }

    @Override
    public long limit() {
        return now().limit();
    }

    @Override
    public long remaining() {
        return now().remaining();
    }

    @Override
    public Optional<Duration> retryAfter() {
        return now().retryAfter();
    }

    @Override
    public Instant resetAt() {
        return now().resetAt();
    }

    @Override
    public void settle(long cost) {
        ledger.settle(cost);
    }

    @Override
    public void release() {
        ledger.release();
    }
}
