package dev.ratelimit.config;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.OnMissingKey;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One policy, as it is written. Numbers are bound as text, because the binder would round 1.5 and guess at a unit.
 *
 * @param limit One or more count/period, all enforced, such as 10/s, 5/15m or 50000/month.
 * @param algorithm How the limits count. The default is sliding-window.
 * @param burst A token bucket's capacity. The default is the count.
 * @param maxWait How long to hold a request for its turn before refusing it. The default is 0, or 1s for leaky-bucket.
 * @param concurrency Most requests in flight per key, across all instances; or adaptive, for what each instance can
 *     serve.
 * @param priority SpEL giving critical, normal or low. Adaptive concurrency sheds the lowest first.
 * @param ban How long a key that the limit refuses is banned, for each offence, such as 1h, 6h, 24h.
 * @param key SpEL for who is counted. The default is client: the authenticated user, else the address.
 * @param showKey Whether its keys are no secret, and so are shown in Actuator, traces and logs. The default is false.
 * @param onMissingKey What a null or blank key means. The default is ip.
 * @param paths Path patterns that the filter applies the policy to. With none it applies only where it is named.
 * @param excludePaths Path patterns to leave out.
 * @param methods HTTP methods to apply it to. The default is all; GET includes HEAD.
 * @param when SpEL; the policy applies unless this is false.
 * @param cost SpEL for what a request costs. The default is 1.
 * @param refundWhen SpEL over status, authenticated and wrongPassword; when true after the response, the cost is given back.
 * @param plan SpEL naming the caller's plan.
 * @param plans Each plan's limits, which replace limit, or unlimited. Its concurrency goes under name.concurrency.
 * @param provider Name of a LimitProvider bean that knows each caller's limits.
 * @param providerTtl How long the provider's answers are cached. The default is 30s.
 * @param softLimit Share of the limit, such as 80%, above which responses carry a warning.
 * @param mode Whether refusals reach callers. The default is enforce.
 * @param zone Time zone of calendar windows. The default is UTC.
 * @param store Set it to jdbc to count this policy in the application's database. The default is ratelimit.store.
 * @param onFailure What to do while the store is unusable. The default is local.
 * @param consistency Whether every decision is made in the store. The default is exact.
 * @param shards Number of Redis keys to split a hot key over. The default is 1.
 * @param regions Each region's share of the limit, such as 30%.
 */
public record PolicyProperties(
        @Nullable List<String> limit,
        @Nullable Algorithm algorithm,
        @Nullable String burst,
        @Nullable String maxWait,
        @Nullable String concurrency,
        @Nullable String priority,
        @Nullable List<String> ban,
        @Nullable String key,
        @Nullable Boolean showKey,
        @Nullable OnMissingKey onMissingKey,
        @Nullable List<String> paths,
        @Nullable List<String> excludePaths,
        @Nullable List<String> methods,
        @Nullable String when,
        @Nullable String cost,
        @Nullable String refundWhen,
        @Nullable String plan,
        @Nullable Map<String, List<String>> plans,
        @Nullable String provider,
        @Nullable String providerTtl,
        @Nullable String softLimit,
        @Nullable Mode mode,
        @Nullable String zone,
        RateLimitProperties.@Nullable StoreType store,
        @Nullable OnFailure onFailure,
        @Nullable Consistency consistency,
        @Nullable String shards,
        @Nullable Map<String, String> regions) {}
