package dev.ratelimit.actuate;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * What has lately been decided under one policy, on one instance or summed over several. In shadow mode, "refused" is
 * what would have been.
 *
 * @param totals allowed, refused, refused only in shadow, and decided without Redis, since the start
 * @param slotsInUse negative where the policy has no concurrency
 * @param adaptiveLimit negative while there is none
 * @param banned the latest, by which other instances put names to their bans
 * @param peaks by period
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and there can be many thousands.
record Activity(
        int instances,
        long[] totals,
        double allowedPerSecond,
        double refusedPerSecond,
        int slotsInUse,
        long adaptiveLimit,
        long[] allowed,
        long[] refused,
        List<Caller> busiest,
        List<Caller> mostRefused,
        List<Caller> banned,
        Map<String, PeakSketch> peaks) {

    /**
     * A caller and about how many requests it made.
     *
     * @param text empty unless the key may be shown
     */
    record Caller(KeyDigest key, ClientKey.Kind kind, String text, long requests) {}

    /** The histories that are not empty must have one length. */
    static Activity sum(List<Activity> all) {
        return new Activity(
                all.stream().mapToInt(Activity::instances).sum(),
                sum(all, Activity::totals),
                all.stream().mapToDouble(Activity::allowedPerSecond).sum(),
                all.stream().mapToDouble(Activity::refusedPerSecond).sum(),
                (int) sumOfPresent(all.stream().mapToLong(Activity::slotsInUse)),
                sumOfPresent(all.stream().mapToLong(Activity::adaptiveLimit)),
                sum(all, Activity::allowed),
                sum(all, Activity::refused),
                merged(all, Activity::busiest),
                merged(all, Activity::mostRefused),
                merged(all, Activity::banned),
                all.stream()
                        .flatMap(each -> each.peaks.entrySet().stream())
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, PeakSketch::merged)));
    }

    private static long sumOfPresent(LongStream values) {
        return values.filter(value -> value >= 0).reduce(Long::sum).orElse(-1);
    }

    private static long[] sum(List<Activity> all, Function<Activity, long[]> part) {
        long[] sums = new long
                [all.stream().mapToInt(each -> part.apply(each).length).max().orElse(0)];
        for (Activity each : all) {
            long[] counts = part.apply(each);
            for (int i = 0; i < counts.length; i++) {
                sums[i] += counts[i];
            }
        }
        return sums;
    }

    private static List<Caller> merged(List<Activity> all, Function<Activity, List<Caller>> part) {
        Map<KeyDigest, Caller> byKey = new HashMap<>();
        all.forEach(each -> part.apply(each)
                .forEach(caller -> byKey.merge(
                        caller.key,
                        caller,
                        (one, other) -> new Caller(one.key, one.kind, one.text, one.requests + other.requests))));
        return byKey.values().stream()
                .sorted(Comparator.comparingLong(Caller::requests).reversed())
                .toList();
    }

    /** Its requests in the time that the history covers. */
    long recent() {
        return LongStream.of(allowed).sum() + LongStream.of(refused).sum();
    }

    Activity withoutHistoryAndCallers() {
        return new Activity(
                instances,
                totals,
                allowedPerSecond,
                refusedPerSecond,
                slotsInUse,
                adaptiveLimit,
                new long[0],
                new long[0],
                List.of(),
                List.of(),
                banned,
                peaks);
    }
}
