/** The command line, the scenarios with their goals, and the report. */
@NullMarked
package dev.ratelimit.benchmarks;

import org.jspecify.annotations.NullMarked;
