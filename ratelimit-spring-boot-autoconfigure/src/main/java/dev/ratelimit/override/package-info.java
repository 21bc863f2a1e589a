/** Changes that operators make at run time: stored beside the usage, and followed by every instance. */
@NullMarked
package dev.ratelimit.override;

import org.jspecify.annotations.NullMarked;
