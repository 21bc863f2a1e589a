/** What a native image must keep for the limiter. */
@NullMarked
package dev.ratelimit.aot;

import org.jspecify.annotations.NullMarked;
