package dev.ratelimit.support;

import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.jdbc.JdbcStore;
import dev.ratelimit.testservers.DatabaseServer;
import java.time.Duration;
import java.util.UUID;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** New databases for tests, by kind: {@code h2}, {@code postgresql}, {@code mariadb}, or {@code mysql} for MySQL's driver on MariaDB. */
public final class Databases {

    private Databases() {}

    /** Skips the test if the server is not installed. */
    public static String create(String kind) {
        return switch (kind) {
            case "h2" -> "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
            case "mysql" -> DatabaseServer.shared("mariadb").createDatabase().replace("jdbc:mariadb", "jdbc:mysql");
            default -> DatabaseServer.shared(kind).createDatabase();
        };
    }

    public static JdbcTemplate sql(String url) {
        return new JdbcTemplate(new DriverManagerDataSource(url));
    }

    /** Follows the test's clock. */
    public static JdbcStore store(String url, Ticker clock) {
        return JdbcStore.connect(
                new DriverManagerDataSource(url),
                new JdbcStore.Options("app", Duration.ofSeconds(20), any -> true, 25, true),
                clock);
    }
}
