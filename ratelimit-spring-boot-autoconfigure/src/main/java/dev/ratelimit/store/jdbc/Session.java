package dev.ratelimit.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** The limiter's one connection, from the check of the schema until it fails. Only one thread uses it. */
final class Session implements AutoCloseable {

    private static final int SCHEMA_VERSION = 1;
    private static final int LONGEST_SCRIPT_MILLIS = 20_000;
    private static final List<String> TABLES =
            List.of("ratelimit_usage", "ratelimit_state", "ratelimit_message", "ratelimit_schema");

    final JdbcTemplate jdbc;
    final Dialect dialect;

    /** Without credentials. */
    final String address;

    private final Connection connection;
    private final int formerIsolation;
    private final int formerTimeout;
    private final boolean formerAutoCommit;
    private List<String> restoreTimeouts = List.of();

    /** Whoever has opened the connection closes it, after the session. */
    Session(Connection connection) throws SQLException {
        this.connection = connection;
        this.address =
                connection.getMetaData().getURL().replaceAll("[?;(].*", "").replaceAll("//.*@", "//");
        this.dialect = Dialect.of(connection.getMetaData().getDatabaseProductName());
        this.jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
        this.formerIsolation = connection.getTransactionIsolation();
        this.formerTimeout = connection.getNetworkTimeout();
        this.formerAutoCommit = connection.getAutoCommit();
    }

    void prepare(JdbcStore.Options options) throws SQLException {
        // The database's timeout comes first, so that a database which answers is not left working on it.
        int seconds = (int) options.deadline().toSeconds() + 2;
        connection.setAutoCommit(true);
        connection.setNetworkTimeout(Runnable::run, LONGEST_SCRIPT_MILLIS);
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        checkSchema(options.createsSchema().test(address));
        connection.setNetworkTimeout(Runnable::run, (seconds + 1) * 1_000);
        restoreTimeouts = dialect.setTimeouts(jdbc, seconds);
        connection.setAutoCommit(false);
    }

    private void checkSchema(boolean mayCreate) throws SQLException {
        String fault = schemaFault();
        if (fault != null && mayCreate) {
            // Another instance may be running the same script.
            ResourceDatabasePopulator script = new ResourceDatabasePopulator(
                    new ClassPathResource(dialect.script, Session.class.getClassLoader()));
            script.setContinueOnError(true);
            script.populate(connection);
            fault = schemaFault();
        }
        if (fault != null) {
            throw new UnfitDatabaseException(fault + " Run classpath:" + dialect.script
                    + (mayCreate
                            ? " as a user that may create tables."
                            : ", or set ratelimit.jdbc.initialize-schema to always."));
        }
    }

    private @Nullable String schemaFault() {
        for (String table : TABLES) {
            try {
                jdbc.execute("SELECT 1 FROM " + table + " WHERE 1 = 0");
            } catch (BadSqlGrammarException missing) {
                return "The table " + table + " is missing, or may not be read.";
            }
        }
        return jdbc.queryForList("SELECT version FROM ratelimit_schema", Integer.class)
                        .contains(SCHEMA_VERSION)
                ? null
                : "The schema is not at version " + SCHEMA_VERSION + ".";
    }

    void commit() throws SQLException {
        connection.commit();
    }

    void rollBack() throws SQLException {
        connection.rollback();
    }

    /** The connection may go back to the application's pool. */
    @Override
    public void close() {
        try {
            if (!connection.getAutoCommit()) {
                connection.rollback();
            }
            connection.setAutoCommit(true);
            restoreTimeouts.forEach(jdbc::execute);
            connection.setTransactionIsolation(formerIsolation);
            connection.setNetworkTimeout(Runnable::run, formerTimeout);
            connection.setAutoCommit(formerAutoCommit);
        } catch (SQLException | DataAccessException broken) {
            // The database has ended the session by itself, or will.
        }
    }
}
