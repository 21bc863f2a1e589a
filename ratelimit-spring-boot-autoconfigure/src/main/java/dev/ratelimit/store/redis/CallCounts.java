package dev.ratelimit.store.redis;

import java.util.concurrent.atomic.LongAdder;

/** Counts script calls, and the decisions that they carried. */
public final class CallCounts {

    private final LongAdder calls = new LongAdder();
    private final LongAdder decisions = new LongAdder();

    CallCounts() {}

    void sent(int carried) {
        calls.increment();
        decisions.add(carried);
    }

    public long calls() {
        return calls.sum();
    }

    public long decisions() {
        return decisions.sum();
    }
}
