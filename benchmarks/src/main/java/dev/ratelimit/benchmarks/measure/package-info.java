/** Loads, and the ways of measuring contenders under them. */
@NullMarked
package dev.ratelimit.benchmarks.measure;

import org.jspecify.annotations.NullMarked;
