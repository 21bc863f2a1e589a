package dev.ratelimit.benchmarks.measure;

import java.time.Duration;

/** A way to keep a contender busy for a while. */
interface Load {

    Tally apply(Crowd crowd, Duration duration);
}
