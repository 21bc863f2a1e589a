package dev.ratelimit.benchmarks.contenders;

/** A peer library's one operation. */
interface Buckets extends AutoCloseable {

    long REFUSED = -1;

    /** Takes one permit from a key that gets {@code allowance} a period; returns what is left, or {@link #REFUSED}. */
    long take(String key, long allowance);

    @Override
    default void close() {}
}
