package dev.ratelimit.actuate;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** The endpoint's JSON, which docs/operations.md describes. Times are ISO 8601 text, whatever the JSON library. */
interface Report extends OperationResponseBody {

    record Overview(
            String now,
            Instance instance,
            Fleet fleet,
            Store store,
            boolean admin,
            List<Policy> policies,
            List<OverrideInForce> overrides,
            long bansInForce)
            implements Report {}

    record Instance(String name, @Nullable String region, boolean enabled) {}

    /** {@code note} says why the figures are not those of every instance. */
    record Fleet(List<Member> instances, @Nullable String note) {}

    record Member(
            String name,
            @Nullable String region,
            boolean answered,
            boolean degraded,
            boolean counted,
            long silentSeconds) {}

    record Store(
            String type,
            @Nullable String address,
            boolean degraded,
            @Nullable String reason,
            String since) {}

    record Policy(
            String name,
            String mode,
            List<String> limits,
            Map<String, List<String>> plans,
            List<Long> banSeconds,
            String algorithm,
            String key,
            List<String> paths,
            boolean provider,
            @Nullable Configured configured,
            Figures thisInstance,
            Figures fleet,
            @Nullable List<OverrideInForce> overrides)
            implements Report {}

    /** Present while an override hides it. */
    record Configured(String mode, List<String> limits) {}

    record Figures(
            int instances,
            long allowed,
            long refused,
            long refusedInShadow,
            long fallbacks,
            double allowedPerSecond,
            double refusedPerSecond,
            @Nullable Integer slotsInUse,
            @Nullable Long adaptiveLimit,
            History history,
            List<KeyCount> busiest,
            List<KeyCount> mostRefused,
            List<Peaks> peaks) {}

    /** How high callers' usage went within one period. */
    record Peaks(String period, long callers, long p50, long p90, long p99, long max, List<CallersAbove> above) {}

    record CallersAbove(long count, long callers) {}

    @SuppressWarnings("ArrayRecordComponent") // Only ever written out, and there can be thousands.
    record History(int stepSeconds, long[] allowed, long[] refused) {}

    record KeyCount(String key, String id, long requests) {}

    record OverrideInForce(
            String policy,
            @Nullable String key,
            @Nullable String id,
            String setting,
            String value,
            String by,
            String at,
            @Nullable String until) {}

    /** Without {@code keyKnown}, this instance has only the id, from which no plan or provider's limit follows. */
    record Usage(
            String policy,
            String key,
            String id,
            boolean keyKnown,
            boolean allowed,
            boolean blocked,
            List<LimitUsage> limits,
            long credits,
            List<PastUsage> history,
            List<String> notes,
            List<OverrideInForce> overrides)
            implements Report {}

    record LimitUsage(
            String limit,
            long capacity,
            long used,
            long remaining,
            String resetAt,
            @Nullable Long retryAfterSeconds) {}

    /** {@code used} includes what {@code credits} paid for. */
    record PastUsage(String period, String endedAt, long capacity, long used, long credits) {}

    record Failure(String error) implements Report {}
}
