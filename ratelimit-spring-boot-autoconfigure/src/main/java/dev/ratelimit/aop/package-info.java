/** The aspect behind {@link dev.ratelimit.RateLimited}. */
@NullMarked
package dev.ratelimit.aop;

import org.jspecify.annotations.NullMarked;
