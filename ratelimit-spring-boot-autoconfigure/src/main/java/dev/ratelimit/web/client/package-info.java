/** Paces the calls that an application makes to others. */
@NullMarked
package dev.ratelimit.web.client;

import org.jspecify.annotations.NullMarked;
