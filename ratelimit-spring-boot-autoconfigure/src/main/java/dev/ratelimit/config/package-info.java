/** Reads properties and annotations into policies, and collects everything that is wrong with them. */
@NullMarked
package dev.ratelimit.config;

import org.jspecify.annotations.NullMarked;
