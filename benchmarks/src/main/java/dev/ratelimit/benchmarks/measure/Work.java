package dev.ratelimit.benchmarks.measure;

/**
 * What every contender in a scenario is asked to do.
 *
 * @param threads callers at once; over HTTP, connections
 * @param flood whether the callers have spent their allowance
 * @param leased whether contenders keep local state that lapses while the others have their turn
 */
public record Work(int threads, int keys, boolean threeLimits, boolean flood, boolean leased, Topology topology) {

    public enum Topology {
        /** Contenders keep usage in their own memory. */
        NONE,
        SINGLE,
        CLUSTER,
        /** One server, a millisecond's round trip away. */
        DISTANT,
        /** No Redis: one PostgreSQL with its default durability. */
        POSTGRES
    }

    public static Work of(int threads, int keys) {
        return new Work(threads, keys, false, false, false, Topology.SINGLE);
    }

    public Work underThreeLimits() {
        return new Work(threads, keys, true, flood, leased, topology);
    }

    public Work asFlood() {
        return new Work(threads, keys, threeLimits, true, leased, topology);
    }

    public Work withLeases() {
        return new Work(threads, keys, threeLimits, flood, true, topology);
    }

    public Work on(Topology other) {
        return new Work(threads, keys, threeLimits, flood, leased, other);
    }
}
