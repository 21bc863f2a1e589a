package dev.ratelimit.actuate;

import dev.ratelimit.engine.LivePolicy;
import dev.ratelimit.rule.Rules;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Watches every policy, and tells the watchers the time so that requests need not read a clock. */
final class Activity implements AutoCloseable {

    private final Map<LivePolicy, PolicyActivity> policies = new ConcurrentHashMap<>();
    private final ScheduledExecutorService clock;

    Activity(Rules rules) {
        rules.subscribe(rule -> rule.policy().watch(of(rule.policy())));
        CustomizableThreadFactory threads = new CustomizableThreadFactory("ratelimit-activity-");
        threads.setDaemon(true);
        clock = Executors.newSingleThreadScheduledExecutor(threads);
        var unused = clock.scheduleAtFixedRate(
                () -> policies.values().forEach(PolicyActivity::nextSecond), 1, 1, TimeUnit.SECONDS);
    }

    PolicyActivity of(LivePolicy policy) {
        return policies.computeIfAbsent(policy, any -> new PolicyActivity());
    }

    @Override
    public void close() {
        clock.shutdownNow();
    }
}
