package dev.ratelimit.engine;

import dev.ratelimit.policy.Policy;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A policy at run time: the terms in force, and who watches it. */
public final class LivePolicy {

    private final Terms terms;
    private final AtomicInteger slotsInUse = new AtomicInteger();
    private volatile Watcher watcher = (signal, caller) -> {};

    public LivePolicy(Policy policy) {
        this.terms = new Terms(policy);
    }

    public String name() {
        return terms.policy().name();
    }

    public Terms terms() {
        return terms;
    }

    /** What a request by this caller, on this plan, asks for. */
    public Claim claim(Caller caller, @Nullable String plan, long cost) {
        return new Claim(this, terms.policy(), terms.limits(plan), caller, cost);
    }

    public synchronized void watch(Watcher added) {
        Watcher earlier = watcher;
        watcher = (signal, caller) -> {
            earlier.on(signal, caller);
            added.on(signal, caller);
        };
    }

    public void signal(Signal signal, @Nullable Caller caller) {
        watcher.on(signal, caller);
    }

    /** The concurrency slots that this instance holds. */
    public int slotsInUse() {
        return slotsInUse.get();
    }

    void countSlots(int change) {
        slotsInUse.addAndGet(change);
    }
}
