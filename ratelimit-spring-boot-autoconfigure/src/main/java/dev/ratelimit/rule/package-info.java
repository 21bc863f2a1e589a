/** Applies policies to calls: evaluates their expressions, and keeps account of what each call was charged. */
@NullMarked
package dev.ratelimit.rule;

import org.jspecify.annotations.NullMarked;
