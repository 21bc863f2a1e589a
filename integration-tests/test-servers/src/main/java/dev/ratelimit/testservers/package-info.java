/** Real servers on free loopback ports. Each stops when it is closed, or else when the JVM exits. */
@NullMarked
package dev.ratelimit.testservers;

import org.jspecify.annotations.NullMarked;
