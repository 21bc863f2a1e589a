/** Spring AI: calls to a model are charged by the token, and tools are counted by their caller. */
@NullMarked
package dev.ratelimit.integration.ai;

import org.jspecify.annotations.NullMarked;
