/** The public API for outgoing calls. It needs spring-web. */
@NullMarked
package dev.ratelimit.client;

import org.jspecify.annotations.NullMarked;
