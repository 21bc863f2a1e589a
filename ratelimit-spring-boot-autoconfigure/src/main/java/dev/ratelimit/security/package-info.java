/** What Spring Security knows about the caller. Loaded only where it is on the class path. */
@NullMarked
package dev.ratelimit.security;

import org.jspecify.annotations.NullMarked;
