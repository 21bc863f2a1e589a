/** The store in Redis, over the limiter's own connections. */
@NullMarked
package dev.ratelimit.store.redis;

import org.jspecify.annotations.NullMarked;
