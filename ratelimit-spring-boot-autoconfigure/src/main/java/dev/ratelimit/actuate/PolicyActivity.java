package dev.ratelimit.actuate;

import dev.ratelimit.engine.DecisionEvent;
import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What this instance has lately decided under one policy. In shadow mode, "refused" is what it would have refused. */
final class PolicyActivity implements DecisionListener {

    private static final int RATE_SECONDS = 10;

    final Peaks peaks;

    private final RollingCounter allowed = new RollingCounter();
    private final RollingCounter refused = new RollingCounter();
    private final LongAdder inShadow = new LongAdder();
    private final LongAdder fallbacks = new LongAdder();
    private final TopKeys busiest = new TopKeys();
    private final TopKeys mostRefused = new TopKeys();
    private final Queue<ClientKey> banned = new ArrayBlockingQueue<>(OverrideRows.BANS_LISTED);
    private int seconds;
    private volatile long secondBegan = System.nanoTime();

    PolicyActivity(Peaks peaks) {
        this.peaks = peaks;
    }

    @Override
    public void on(DecisionEvent event, @Nullable ClientKey caller) {
        if (caller == null) {
            return;
        }
        switch (event) {
            case ALLOWED -> {
                allowed.increment();
                busiest.offer(caller);
            }
            case REFUSED, UNAVAILABLE, SHED -> refused(caller);
            case SHADOW_REFUSED -> {
                inShadow.increment();
                refused(caller);
            }
            case FALLBACK -> fallbacks.increment();
            case BANNED -> {
                while (!banned.offer(caller.abbreviated())) {
                    banned.poll();
                }
            }
            default -> {}
        }
    }

    private void refused(ClientKey caller) {
        refused.increment();
        busiest.offer(caller);
        mostRefused.offer(caller);
    }

    void nextSecond() {
        boolean nextMinute = ++seconds % 60 == 0;
        secondBegan = System.nanoTime();
        allowed.nextSecond();
        refused.nextSecond();
        busiest.nextSecond(nextMinute);
        mostRefused.nextSecond(nextMinute);
    }

    @Nullable
    ClientKey find(KeyDigest key) {
        ClientKey found = mostRefused.find(key);
        return found != null ? found : busiest.find(key);
    }

    /** With so many top callers, and a history in steps of so many seconds. Only that by the second comes with peaks. */
    Activity snapshot(int keys, int step, Policy policy) {
        double limit = policy.state().shedder() == null
                ? Double.POSITIVE_INFINITY
                : policy.state().shedder().limit();
        boolean showsKeys = policy.definition().showsKeys();
        return new Activity(
                1,
                new long[] {allowed.total(), refused.total(), inShadow.sum(), fallbacks.sum()},
                rate(allowed),
                rate(refused),
                policy.definition().hasConcurrency() || policy.state().slotsInUse() > 0
                        ? policy.state().slotsInUse()
                        : -1,
                Double.isFinite(limit) ? Math.round(limit) : -1,
                allowed.history(step),
                refused.history(step),
                listed(busiest.top(keys).stream(), showsKeys),
                listed(mostRefused.top(keys).stream(), showsKeys),
                listed(
                        banned.stream().filter(key -> key.isShown(showsKeys)).map(key -> new TopKeys.Count(key, 0)),
                        showsKeys),
                step == 1 ? peaks.byPeriod() : Map.of());
    }

    private double rate(RollingCounter counter) {
        double elapsed = RATE_SECONDS + (System.nanoTime() - secondBegan) / 1e9;
        return counter.latest(RATE_SECONDS) / elapsed;
    }

    private static List<Activity.Caller> listed(Stream<TopKeys.Count> keys, boolean showsKeys) {
        return keys.map(each -> {
                    ClientKey key = each.caller();
                    return new Activity.Caller(
                            key.digest(), key.kind(), key.isShown(showsKeys) ? key.text() : "", each.requests());
                })
                .toList();
    }
}
