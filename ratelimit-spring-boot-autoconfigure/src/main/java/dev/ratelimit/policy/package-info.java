/** Immutable policies and limits, and their parsing. */
@NullMarked
package dev.ratelimit.policy;

import org.jspecify.annotations.NullMarked;
