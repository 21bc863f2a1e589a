package dev.ratelimit.store.jdbc;

import java.sql.PreparedStatement;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.PreparedStatementCreator;

/** The SQL that differs between databases. */
enum Dialect {
    POSTGRESQL("postgresql", "CAST(date_part('epoch', clock_timestamp()) * 1000000 AS BIGINT)"),
    MYSQL("mysql", "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"),
    H2("h2", "CAST(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP) * 1000000 AS BIGINT)");

    /** The database ends a transaction that is idle for so long, so that an instance which has vanished holds no lock. */
    private static final int IDLE_SECONDS = 5;

    private static final String USAGE_COLUMNS =
            "id, application, policy, key_digest, caller, period_unit, period_start, period_end, allowance, used, credits";
    private static final String USAGE_VALUES = "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

    /** Where the schema is, on the class path. */
    final String script;

    /** The time, in microseconds. */
    final String now;

    Dialect(String name, String now) {
        this.script = "dev/ratelimit/store/jdbc/schema-" + name + ".sql";
        this.now = now;
    }

    static Dialect of(String product) {
        return switch (product) {
            case "PostgreSQL" -> POSTGRESQL;
            case "MySQL", "MariaDB" -> MYSQL;
            case "H2" -> H2;
            default ->
                throw new UnfitDatabaseException(
                        "The database is " + product + ". Use PostgreSQL, MySQL, MariaDB or H2.");
        };
    }

    /** Locks the rows with these ids, which are sorted, in that order. Gives each one's id, content and expiry, and the time. */
    PreparedStatementCreator lock(List<String> ids) {
        String select = "SELECT id, content, expires_at, " + now + " FROM ";
        return connection -> {
            if (this == POSTGRESQL) {
                // A plan for a list that is made while the table is new would go on reading all of it.
                PreparedStatement statement = connection.prepareStatement(
                        select
                                + "unnest(?) AS asked (wanted), LATERAL (SELECT * FROM ratelimit_state WHERE id = wanted FOR UPDATE) AS found");
                statement.setObject(1, ids.toArray(String[]::new));
                return statement;
            }
            PreparedStatement statement = connection.prepareStatement(
                    select + "ratelimit_state" + (this == MYSQL ? " FORCE INDEX (PRIMARY)" : "") + " WHERE id IN (?"
                            + ", ?".repeat(ids.size() - 1) + ") ORDER BY id FOR UPDATE");
            new ArgumentPreparedStatementSetter(ids.toArray()).setValues(statement);
            return statement;
        };
    }

    /** Inserts a row of usage, or adds to the one with its id. */
    String addUsage() {
        String insert = "INSERT INTO ratelimit_usage (" + USAGE_COLUMNS + ") " + USAGE_VALUES;
        return switch (this) {
            case POSTGRESQL -> insert + " ON CONFLICT (id) DO UPDATE SET " + sums(column -> "EXCLUDED." + column);
            case MYSQL -> insert + " ON DUPLICATE KEY UPDATE " + sums(column -> "VALUES(" + column + ")");
            case H2 ->
                "MERGE INTO ratelimit_usage USING (" + USAGE_VALUES + ") AS added (" + USAGE_COLUMNS
                        + ") ON ratelimit_usage.id = added.id"
                        + " WHEN MATCHED THEN UPDATE SET " + sums(column -> "added." + column)
                        + " WHEN NOT MATCHED THEN INSERT (" + USAGE_COLUMNS + ") VALUES (added."
                        + USAGE_COLUMNS.replace(", ", ", added.") + ")";
        };
    }

    private static String sums(UnaryOperator<String> added) {
        return "caller = COALESCE(NULLIF(%s, ratelimit_usage.key_digest), ratelimit_usage.caller), allowance = COALESCE(%s, ratelimit_usage.allowance), used = ratelimit_usage.used + %s, credits = ratelimit_usage.credits + %s"
                .formatted(Stream.of("caller", "allowance", "used", "credits")
                        .map(added)
                        .toArray());
    }

    /** Sets the idle timeout for one connection, and returns the statement that restores it. */
    @Nullable
    String limitIdleTime(JdbcTemplate jdbc) {
        if (this == H2) {
            return null;
        }
        boolean postgres = this == POSTGRESQL;
        String set = postgres ? "SET idle_in_transaction_session_timeout = " : "SET SESSION wait_timeout = ";
        Long before = jdbc.queryForObject(
                postgres
                        ? "SELECT CAST(setting AS BIGINT) FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout'"
                        : "SELECT @@wait_timeout",
                Long.class);
        jdbc.execute(set + (postgres ? IDLE_SECONDS * 1_000 : IDLE_SECONDS));
        return set + before;
    }
}
