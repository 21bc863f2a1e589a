package dev.ratelimit.store.jdbc;

import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Writes many rows in one statement, which costs a database far less than a statement for each.
 *
 * @param columns each a name and its type in PostgreSQL and H2; the key is {@code id}
 * @param update the assignments for a row that is there, where {@code new.x} is the given value; null if such a row is an error
 */
record Insert(String table, List<String> columns, @Nullable String update, List<@Nullable Object[]> rows) {

    /** Ends a transaction's work. PostgreSQL gets them all in one round trip, and the commit too. */
    static void runLast(List<Insert> inserts, JdbcTemplate jdbc, Dialect dialect) {
        if (dialect != Dialect.POSTGRESQL) {
            inserts.forEach(insert -> insert.runWithValues(jdbc, dialect));
            return;
        }
        // With an array for each column, it keeps one plan for any number of rows.
        String sql = inserts.stream()
                .map(insert -> insert.sql(dialect, "SELECT * FROM unnest" + insert.parameters()) + "; ")
                .collect(Collectors.joining("", "", "COMMIT"));
        jdbc.execute(sql, (PreparedStatement statement) -> {
            int position = 0;
            for (Insert insert : inserts) {
                for (int column = 0; column < insert.columns.size(); column++) {
                    statement.setArray(++position, insert.array(column, statement.getConnection()));
                }
            }
            return statement.execute();
        });
    }

    private void runWithValues(JdbcTemplate jdbc, Dialect dialect) {
        // H2 would take every parameter of a MERGE for text.
        String row = dialect == Dialect.H2
                ? columns.stream()
                        .map(column -> "CAST(? AS " + typeOf(column) + ")")
                        .collect(Collectors.joining(", ", "(", ")"))
                : parameters();
        String values = "VALUES " + String.join(", ", Collections.nCopies(rows.size(), row));
        jdbc.update(sql(dialect, values), rows.stream().flatMap(Arrays::stream).toArray());
    }

    private String parameters() {
        return "(?" + ", ?".repeat(columns.size() - 1) + ")";
    }

    private Array array(int column, Connection connection) throws SQLException {
        String type = typeOf(columns.get(column));
        @Nullable Object[] values = type.equals("bytea") ? new byte[rows.size()][] : new Object[rows.size()];
        Arrays.setAll(values, row -> rows.get(row)[column]);
        return connection.createArrayOf(type, values);
    }

    private static String typeOf(String column) {
        return column.substring(column.indexOf(' ') + 1);
    }

    private String sql(Dialect dialect, String source) {
        String names = columns.stream()
                .map(column -> column.substring(0, column.indexOf(' ')))
                .collect(Collectors.joining(", "));
        String insert = "INSERT INTO " + table + " (" + names + ") " + source;
        if (update == null) {
            return insert;
        }
        return switch (dialect) {
            case POSTGRESQL -> insert + " ON CONFLICT (id) DO UPDATE SET " + update.replace("new.", "EXCLUDED.");
            case MYSQL -> insert + " ON DUPLICATE KEY UPDATE " + update.replaceAll("new\\.(\\w+)", "VALUES($1)");
            case H2 ->
                "MERGE INTO " + table + " USING (" + source + ") AS new (" + names + ") ON " + table
                        + ".id = new.id WHEN MATCHED THEN UPDATE SET " + update + " WHEN NOT MATCHED THEN INSERT ("
                        + names + ") VALUES (new." + names.replace(", ", ", new.") + ")";
        };
    }
}
