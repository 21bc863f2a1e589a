/** This limiter and its peers, each started as its users would start it. */
@NullMarked
package dev.ratelimit.benchmarks.contenders;

import org.jspecify.annotations.NullMarked;
