package dev.ratelimit.benchmarks.measure;

import java.time.Duration;

/** A way to keep a contender busy for a while. */
interface Load {

    LoadResult apply(LoadGenerator generator, Duration duration);
}
