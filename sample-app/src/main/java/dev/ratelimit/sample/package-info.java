/** A bookshop's API, with the limits that such an API needs. */
@NullMarked
package dev.ratelimit.sample;

import org.jspecify.annotations.NullMarked;
