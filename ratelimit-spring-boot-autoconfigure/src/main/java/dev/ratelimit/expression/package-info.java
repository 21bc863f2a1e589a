/** SpEL, and the root object that it sees. */
@NullMarked
package dev.ratelimit.expression;

import org.jspecify.annotations.NullMarked;
