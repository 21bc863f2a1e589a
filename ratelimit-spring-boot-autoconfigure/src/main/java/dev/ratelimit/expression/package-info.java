/** Compiled expressions, and the root object that they read. */
@NullMarked
package dev.ratelimit.expression;

import org.jspecify.annotations.NullMarked;
