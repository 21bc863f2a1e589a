package dev.ratelimit.engine;

import dev.ratelimit.policy.Policy;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A policy at run time: the terms in force, and who watches it. */
public final class LivePolicy {

    private final Terms configured;
    private final AtomicInteger slotsInUse = new AtomicInteger();
    private volatile Terms terms;

    @SuppressWarnings("VolatileArrayField") // Replaced whole, never written into.
    private volatile Watcher[] watchers = {};

    public LivePolicy(Policy policy) {
        this.configured = new Terms(policy);
        this.terms = configured;
    }

    public String name() {
        return configured.policy().name();
    }

    /** With the operators' amendments. */
    public Terms terms() {
        return terms;
    }

    /** Without them. */
    public Terms configured() {
        return configured;
    }

    /** Replaces all earlier amendments, or throws {@link IllegalArgumentException} and replaces nothing. */
    public void amend(Amendments amendments) {
        if (!amendments.equals(terms.amendments())) {
            terms = new Terms(configured.policy(), amendments);
        }
    }

    /** What a request by this caller, on this plan, asks for. */
    public Claim claim(Caller caller, @Nullable String plan, long cost) {
        Terms now = terms;
        return now.blocks(caller.key())
                ? now.blocked(this, caller, cost)
                : new Claim(this, now.policy(), now.limits(caller.key(), plan), caller, cost);
    }

    public synchronized void watch(Watcher added) {
        Watcher[] all = Arrays.copyOf(watchers, watchers.length + 1);
        all[all.length - 1] = added;
        watchers = all;
    }

    public void signal(Signal signal, @Nullable Caller caller) {
        for (Watcher watcher : watchers) {
            watcher.on(signal, caller);
        }
    }

    /** The concurrency slots that this instance holds. */
    public int slotsInUse() {
        return slotsInUse.get();
    }

    void countSlots(int change) {
        slotsInUse.addAndGet(change);
    }
}
