/** The store in this instance's memory. */
@NullMarked
package dev.ratelimit.store.memory;

import org.jspecify.annotations.NullMarked;
