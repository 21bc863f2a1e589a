/** Counts STOMP messages by their session's caller, and tells a session of its refusals. */
@NullMarked
package dev.ratelimit.stomp;

import org.jspecify.annotations.NullMarked;
