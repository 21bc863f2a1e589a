package dev.ratelimit.actuate;

import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Scheduler;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Listens to every policy, and tells the listeners the time so that requests need not read a clock. */
final class ActivityTracker {

    private final Map<String, PolicyActivity> policies = new ConcurrentHashMap<>();

    private final Semaphore limitsWithPeaks;

    ActivityTracker(PolicyRegistry registry, Scheduler scheduler, long bytesForPeaks) {
        limitsWithPeaks = new Semaphore(Math.toIntExact(bytesForPeaks / Peaks.BYTES_PER_LIMIT));
        registry.subscribe(policy -> {
            policy.state().addListener(of(policy));
            policy.state().listenToUsage(of(policy).peaks::note);
        });
        scheduler.repeat(Peaks.SLICE, () -> policies.values().forEach(policy -> policy.peaks.nextSlice()));
        scheduler.repeat(RatePeriod.SECOND, () -> policies.values().forEach(PolicyActivity::nextSecond));
    }

    PolicyActivity of(Policy policy) {
        return policies.computeIfAbsent(policy.name(), any -> new PolicyActivity(new Peaks(limitsWithPeaks)));
    }
}
