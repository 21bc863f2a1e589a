/** What operators see and do: metrics, health, and the {@code ratelimit} endpoint. */
@NullMarked
package dev.ratelimit.actuate;

import org.jspecify.annotations.NullMarked;
