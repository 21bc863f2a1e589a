/** Two instances under load while Redis fails and recovers. */
@NullMarked
package dev.ratelimit.benchmarks.soak;

import org.jspecify.annotations.NullMarked;
