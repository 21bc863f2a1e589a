/** Answers a proxy that asks whether a request may pass. */
@NullMarked
package dev.ratelimit.web.gateway;

import org.jspecify.annotations.NullMarked;
