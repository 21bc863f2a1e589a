/** What differs between Spring Boot 3.5 and 4. */
@NullMarked
package dev.ratelimit.compat;

import org.jspecify.annotations.NullMarked;
