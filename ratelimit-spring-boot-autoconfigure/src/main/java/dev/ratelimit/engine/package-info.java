/** Turns policies and keys into charges, and outcomes into a decision. */
@NullMarked
package dev.ratelimit.engine;

import org.jspecify.annotations.NullMarked;
