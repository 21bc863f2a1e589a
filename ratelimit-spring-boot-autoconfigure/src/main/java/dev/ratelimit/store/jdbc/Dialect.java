package dev.ratelimit.store.jdbc;

import java.sql.PreparedStatement;
import java.util.List;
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

    /**
     * Has the database end a wait for a lock after so many seconds, and an idle transaction too. Returns the statements
     * that restore the connection's settings.
     */
    List<String> setTimeouts(JdbcTemplate jdbc, int seconds) {
        String idle = "idle_in_transaction_session_timeout";
        return switch (this) {
            case POSTGRESQL ->
                List.of(set(jdbc, "statement_timeout", seconds * 1_000), set(jdbc, idle, IDLE_SECONDS * 1_000));
            case MYSQL ->
                List.of(set(jdbc, "innodb_lock_wait_timeout", seconds), set(jdbc, "wait_timeout", IDLE_SECONDS));
            case H2 -> List.of();
        };
    }

    private String set(JdbcTemplate jdbc, String name, int value) {
        String read = this == MYSQL
                ? "SELECT @@" + name
                : "SELECT CAST(setting AS BIGINT) FROM pg_settings WHERE name = '" + name + "'";
        Long before = jdbc.queryForObject(read, Long.class);
        jdbc.execute("SET SESSION " + name + " = " + value);
        return "SET SESSION " + name + " = " + before;
    }
}
