package dev.ratelimit.benchmarks.measure;

/** What a round can measure. The first one that a scenario has is its headline. */
public enum Figure {
    P99("p99, µs", "%,.0f"),
    P50("p50, µs", "%,.0f"),
    RATE("Per second", "%,.0f"),
    REDIS_BYTES("Redis bytes per key", "%,.0f"),
    REDIS_CPU("Redis CPU each, µs", "%.2f"),
    APPLICATION_CPU("Application CPU each, µs", "%.1f"),
    REPLICATED("Bytes replicated each", "%,.0f"),
    IDLE_COMMANDS("Redis commands a second", "%.1f"),
    IDLE_CPU("Application CPU a second, µs", "%,.0f"),
    SCRIPT_CALLS("Script calls each", "%.4f"),
    ALLOCATION("Bytes allocated each", "%,.0f");

    private final String title;
    private final String format;

    Figure(String title, String format) {
        this.title = title;
        this.format = format;
    }

    public String title() {
        return title;
    }

    public String format(double value) {
        return MarkdownTable.cell(format, value);
    }
}
