package dev.ratelimit.actuate;

import dev.ratelimit.engine.DecisionEvent;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.engine.PolicyState;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.overload.LoadShedder;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.store.Warning;
import dev.ratelimit.store.redis.CallCounts;
import dev.ratelimit.store.redis.RedisStore;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The limiter's meters. Their tags come from configuration alone, so no traffic adds a series. */
final class RateLimitMetrics implements MeterBinder {

    private static final Duration[] LATENCY_BUCKETS = LongStream.of(
                    100, 250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 1_000_000)
            .mapToObj(micros -> Duration.ofNanos(micros * 1_000))
            .toArray(Duration[]::new);

    private final PolicyRegistry policies;
    private final Engine engine;

    private final Tags common;

    RateLimitMetrics(PolicyRegistry policies, Engine engine, @Nullable String region) {
        this.policies = policies;
        this.engine = engine;

        this.common = region == null || region.isBlank() ? Tags.empty() : Tags.of("region", region.strip());
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        policies.subscribe(policy -> bindPolicy(policy, registry));
        Timer latency = Timer.builder("ratelimit.latency")
                .description("Time to decide, without the time that max-wait held the request")
                .serviceLevelObjectives(LATENCY_BUCKETS)
                .tags(common)
                .register(registry);
        engine.recordLatencyWith(nanos -> latency.record(nanos, TimeUnit.NANOSECONDS));
        Gauge.builder("ratelimit.degraded", engine, each -> each.storeStatus().degraded() ? 1 : 0)
                .description("1 while a store is unusable and policies follow on-failure, else 0")
                .tags(common)
                .register(registry);
        for (Warning warning : engine.warnings()) {
            FunctionCounter.builder("ratelimit.warnings", warning, Warning::count)
                    .description("Events that made limits less exact, by cause")
                    .tags(common.and("cause", warning.cause()))
                    .register(registry);
        }
        if (engine.sharedStore() instanceof RedisStore redis) {
            bindRedis(redis, registry);
        }
    }

    private void bindRedis(RedisStore redis, MeterRegistry registry) {
        Gauge.builder("ratelimit.redis.queued", redis, RedisStore::queued)
                .description("Decisions waiting to be sent to Redis")
                .tags(common)
                .register(registry);
        FunctionCounter.builder("ratelimit.redis.calls", redis.callCounts(), CallCounts::calls)
                .description("Script calls that carried decisions to Redis")
                .tags(common)
                .register(registry);
        FunctionCounter.builder("ratelimit.redis.decisions", redis.callCounts(), CallCounts::decisions)
                .description("Decisions sent to Redis; divided by the calls, the batch size")
                .tags(common)
                .register(registry);
    }

    /** Counters start at zero, or Prometheus would miss their first increase. */
    private void bindPolicy(Policy policy, MeterRegistry registry) {
        Tags tags = common.and("policy", policy.name());
        Map<DecisionEvent, Counter> counters = new EnumMap<>(DecisionEvent.class);
        for (DecisionEvent event : DecisionEvent.values()) {
            if (possible(event, policy)) {
                counters.put(event, counter(event).tags(tags).register(registry));
            }
        }
        policy.state().addListener((event, caller) -> {
            Counter counter = counters.get(event);
            // A refresh can make an event possible later.
            (counter != null ? counter : counter(event).tags(tags).register(registry)).increment();
        });
        LoadShedder shedder = policy.state().shedder();
        if (shedder != null) {
            Gauge.builder(
                            "ratelimit.adaptive.limit",
                            shedder,
                            each -> Double.isFinite(each.limit()) ? each.limit() : Double.NaN)
                    .description("Requests that this instance lets be in flight; not a number while it has no limit")
                    .tags(tags)
                    .register(registry);
        }
        if (policy.definition().hasConcurrency() || policy.state().provider() != null) {
            Gauge.builder("ratelimit.slots", policy.state(), PolicyState::slotsInUse)
                    .description("Concurrency slots that this instance holds")
                    .tags(tags)
                    .register(registry);
        }
    }

    private static boolean possible(DecisionEvent event, Policy policy) {
        return switch (event) {
            case UNAVAILABLE -> policy.definition().distribution().onFailure() == OnFailure.CLOSED;
            case UNKNOWN_PLAN -> policy.expressions().containsKey(ExpressionKind.PLAN);
            case SHED -> policy.definition().adaptive();
            case SOFT_LIMIT -> policy.definition().softLimit() < 1;
            case PROVIDER_ERROR -> policy.state().provider() != null;
            default -> true;
        };
    }

    private static Counter.Builder counter(DecisionEvent event) {
        return switch (event) {
            case ALLOWED, REFUSED, SHADOW_REFUSED, UNAVAILABLE, SHED ->
                Counter.builder("ratelimit.decisions")
                        .description("Decisions, by policy and outcome")
                        .tag("outcome", event.name().toLowerCase(Locale.ROOT));
            case UNKNOWN_PLAN ->
                Counter.builder("ratelimit.unknown.plans").description("Requests whose plan the policy does not have");
            case BANNED -> Counter.builder("ratelimit.bans").description("Bans and blocks that this instance began");
            case FALLBACK -> Counter.builder("ratelimit.fallbacks").description("Decisions made without the store");
            case SOFT_LIMIT ->
                Counter.builder("ratelimit.soft.limit.hits").description("Requests allowed above the soft limit");
            case EARLY_RETRY ->
                Counter.builder("ratelimit.early.retries")
                        .description("Requests refused again before the wait that they were told had passed");
            case MISSING_KEY ->
                Counter.builder("ratelimit.missing.keys").description("Requests whose key was null or blank");
            case PROVIDER_ERROR ->
                Counter.builder("ratelimit.provider.errors").description("Look-ups of a caller's limits that failed");
            case EXPRESSION_ERROR ->
                Counter.builder("ratelimit.expression.errors").description("Expressions that threw");
        };
    }
}
