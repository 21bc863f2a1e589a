package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.Renewal;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.KeyStates;
import dev.ratelimit.store.LimitState;
import dev.ratelimit.store.Receipt;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PeakSketchTest {

    /** Usage follows a power law, and three instances each see some of a caller's receipts. */
    @ParameterizedTest
    @CsvSource({"1, 1.0", "12, 1.0", "300, 0.8", "5000, 1.0", "5000, 2.0", "60000, 1.2", "1000000, 1.0"})
    void itIsWithinATenthOfAnExactCountOnSkewedTraffic(int callers, double skew) {
        Random random = new Random(callers);
        List<PeakSketch> instances = List.of(new PeakSketch(), new PeakSketch(), new PeakSketch());
        long[] exact = new long[callers];
        for (int caller = 0; caller < callers; caller++) {
            exact[caller] = Math.min(10_000_000, (long) (20 / Math.pow(1 - random.nextDouble(), 1 / skew)));
            KeyDigest key =
                    ClientKey.of(ClientKey.Kind.TEXT, "caller-" + caller).digest();
            for (long usage : new long[] {1, exact[caller], exact[caller] / 2}) {
                instances.get(random.nextInt(3)).note(key, usage);
            }
        }
        Arrays.sort(exact);

        Report.Peaks peaks =
                Peaks.report("m", instances.stream().reduce(PeakSketch::merged).orElseThrow());

        assertThat(peaks.callers()).isCloseTo(callers, withinPercentage(10));
        assertThat(peaks.max()).isEqualTo(exact[callers - 1]);
        Map.of(0.5, peaks.p50(), 0.9, peaks.p90(), 0.99, peaks.p99())
                .forEach((share, estimate) -> assertThat(estimate)
                        .as("%s", share)
                        .isCloseTo(exact[(int) Math.ceil(share * callers) - 1], withinPercentage(10)));
        assertThat(peaks.above()).isNotEmpty().allSatisfy(line -> {
            long refused =
                    LongStream.of(exact).filter(peak -> peak > line.count()).count();
            assertThat(line.callers()).isCloseTo(refused, within(Math.max(3, refused / 10)));
        });
    }

    @Test
    void aPeakIsForgottenAfterADay() {
        Peaks peaks = new Peaks(new Semaphore(1));
        peaks.note(receipt("100/m", 70));

        IntStream.range(0, 3).forEach(slice -> peaks.nextSlice());
        assertThat(peaks.byPeriod().get("m").max()).isEqualTo(70);
        peaks.nextSlice();
        assertThat(peaks.byPeriod().get("m").max()).isZero();
    }

    @Test
    void limitsBeyondTheBudgetHaveNone() {
        Peaks peaks = new Peaks(new Semaphore(1));

        peaks.note(receipt("100/m", 1));
        peaks.note(receipt("100/h", 1));

        assertThat(peaks.byPeriod()).containsOnlyKeys("m");
    }

    private static Receipt receipt(String rate, long used) {
        Limit limit = Limit.of(
                "p",
                Algorithm.SLIDING_WINDOW,
                Rate.parseAllowance(rate).get(0),
                100,
                Renewal.UTC,
                DistributionOptions.DEFAULT);
        LimitState state = new KeyStates(() -> 0).get(ClientKey.GLOBAL).limit(limit.name());
        return new Receipt(
                new Charge(Action.TAKE, limit, state, 1),
                Receipt.Outcome.TAKEN,
                Receipt.Source.STORE,
                100 - used,
                0,
                0,
                0,
                0,
                0,
                null);
    }
}
