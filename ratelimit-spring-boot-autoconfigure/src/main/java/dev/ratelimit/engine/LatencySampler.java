package dev.ratelimit.engine;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Times decisions: all of them up to a few thousand a second, and above that an even sample, because recording a time
 * costs more than a local decision does.
 */
final class LatencySampler {

    private static final long UNTIMED = Long.MIN_VALUE;

    private static final int SAMPLES_PER_TICK = 256;

    private final LongAdder samples = new LongAdder();
    private volatile @Nullable LongConsumer recorder;

    /** One decision in this many is timed. */
    private volatile int stride = 1;

    void recordWith(LongConsumer nanos) {
        recorder = nanos;
    }

    long start() {
        int every = stride;
        boolean timed =
                recorder != null && (every == 1 || ThreadLocalRandom.current().nextInt(every) == 0);
        return timed ? System.nanoTime() : UNTIMED;
    }

    void stop(long start) {
        LongConsumer nanos = start == UNTIMED ? null : recorder;
        if (nanos != null) {
            samples.increment();
            nanos.accept(System.nanoTime() - start);
        }
    }

    /** Adjusts the sample. Call it about twenty times a second, on one thread. */
    void tick() {
        long decisions = samples.sumThenReset() * stride;
        stride = (int) Math.max(1, decisions / SAMPLES_PER_TICK);
    }
}
