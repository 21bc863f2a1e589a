/** Shedding on a real server, under more load than it can serve. */
@NullMarked
package dev.ratelimit.benchmarks.overload;

import org.jspecify.annotations.NullMarked;
