package dev.ratelimit.actuate;

import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Receipt;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How high callers' usage has gone under one policy's limits, in the last 24 to 32 hours. */
final class Peaks {

    static final long SLICE = 8 * RatePeriod.HOUR;
    private static final int SLICES = 4;
    static final int BYTES_PER_LIMIT = SLICES * PeakSketch.BYTES;

    /** A provider can answer with any period. */
    private static final int MOST_LIMITS = 8;

    private final Map<String, Slices> byName = new ConcurrentHashMap<>();
    private final Semaphore limitsLeft;

    /** All policies share the permits, which keeps their sketches within the memory budget. */
    Peaks(Semaphore limitsLeft) {
        this.limitsLeft = limitsLeft;
    }

    /** A receipt has the caller's usage on all instances. */
    void note(Receipt receipt) {
        Slices slices = byName.get(receipt.limit().name());
        if (slices == null && byName.size() < MOST_LIMITS && limitsLeft.availablePermits() > 0) {
            slices = byName.computeIfAbsent(
                    receipt.limit().name(),
                    name -> limitsLeft.tryAcquire() ? new Slices(receipt.limit().periodName()) : null);
        }
        if (slices != null) {
            slices.newestFirst.get(0).note(receipt.charge().state().digest(), receipt.used());
        }
    }

    void nextSlice() {
        byName.values()
                .forEach(slices ->
                        slices.newestFirst = Stream.concat(Stream.of(new PeakSketch()), slices.newestFirst.stream())
                                .limit(SLICES)
                                .toList());
    }

    Map<String, PeakSketch> byPeriod() {
        Map<String, PeakSketch> all = new HashMap<>();
        byName.values()
                .forEach(slices ->
                        slices.newestFirst.forEach(slice -> all.merge(slices.period, slice, PeakSketch::merged)));
        return all;
    }

    /** The figures for the endpoint, with the callers above each round count up to the highest usage. */
    static Report.Peaks report(String period, PeakSketch sketch) {
        long max = sketch.max();
        List<Report.CallersAbove> above = new ArrayList<>();
        for (long count = 1; above.isEmpty() || above.get(above.size() - 1).count() < max; count = nextRound(count)) {
            above.add(new Report.CallersAbove(count, sketch.callersAbove(count)));
        }
        return new Report.Peaks(
                period,
                sketch.callersAbove(0),
                sketch.percentile(50),
                sketch.percentile(90),
                sketch.percentile(99),
                max,
                above);
    }

    private static long nextRound(long count) {
        long unit = 1;
        while (count >= 100 * unit) {
            unit *= 10;
        }
        long leading = count / unit;
        return unit
                * IntStream.of(2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100)
                        .filter(round -> round > leading)
                        .findFirst()
                        .orElseThrow();
    }

    private static final class Slices {
        final String period;
        volatile List<PeakSketch> newestFirst = List.of(new PeakSketch());

        Slices(String period) {
            this.period = period;
        }
    }
}
