/**
 * The public API. Everything in the packages below this one, {@code client} and {@code test} aside, may change in any
 * release.
 */
@NullMarked
package dev.ratelimit;

import org.jspecify.annotations.NullMarked;
