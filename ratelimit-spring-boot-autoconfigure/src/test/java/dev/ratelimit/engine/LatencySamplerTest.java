package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LatencySamplerTest {

    private final LatencySampler sampler = new LatencySampler();
    private final List<Long> recorded = new ArrayList<>();

    LatencySamplerTest() {
        sampler.recordWith(recorded::add);
    }

    @Test
    void aBusyLimiterTimesASample() {
        decide(100_000);
        sampler.tick();
        recorded.clear();

        decide(100_000);

        assertThat(recorded).hasSizeBetween(100, 500);
    }

    @Test
    void aBurstThatEndsOverManyTicksLeavesEveryLaterDecisionTimed() {
        long[] burst = LongStream.generate(sampler::start).limit(200_000).toArray();
        for (int i = 0; i < burst.length; i++) {
            sampler.stop(burst[i]);
            if (i % 10_000 == 0) {
                sampler.tick();
            }
        }
        recorded.clear();

        decide(100);

        assertThat(recorded).hasSize(100);
    }

    private void decide(int times) {
        IntStream.range(0, times).forEach(i -> sampler.stop(sampler.start()));
    }
}
