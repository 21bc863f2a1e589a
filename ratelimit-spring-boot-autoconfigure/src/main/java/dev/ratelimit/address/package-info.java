/** IP addresses and ranges, parsed without DNS. */
@NullMarked
package dev.ratelimit.address;

import org.jspecify.annotations.NullMarked;
