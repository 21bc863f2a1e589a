/** Support for the tests of applications that use the limiter. */
@NullMarked
package dev.ratelimit.test;

import org.jspecify.annotations.NullMarked;
