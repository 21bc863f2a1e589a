/** Who is counted: typed keys, their digests, and network addresses. */
@NullMarked
package dev.ratelimit.key;

import org.jspecify.annotations.NullMarked;
