/** Finds how much one instance can serve, and chooses what to shed. It is plain Java, on an injected clock. */
@NullMarked
package dev.ratelimit.overload;

import org.jspecify.annotations.NullMarked;
