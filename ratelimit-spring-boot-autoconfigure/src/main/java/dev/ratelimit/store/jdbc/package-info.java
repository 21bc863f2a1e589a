/** The store in the application's database. */
@NullMarked
package dev.ratelimit.store.jdbc;

import org.jspecify.annotations.NullMarked;
