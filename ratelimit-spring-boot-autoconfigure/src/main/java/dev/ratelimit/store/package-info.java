/** Where usage is kept: one small interface, and the stores that wrap another to spare it work. */
@NullMarked
package dev.ratelimit.store;

import org.jspecify.annotations.NullMarked;
