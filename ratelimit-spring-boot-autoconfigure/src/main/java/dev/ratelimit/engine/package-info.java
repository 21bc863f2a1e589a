/** Turns a call into charges, takes them to the store, and holds the results in a reservation. */
@NullMarked
package dev.ratelimit.engine;

import org.jspecify.annotations.NullMarked;
