package dev.ratelimit.config;

import com.zaxxer.hikari.HikariDataSource;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.SystemTicker;
import dev.ratelimit.store.jdbc.JdbcStore;
import dev.ratelimit.store.jdbc.UnfitDatabaseException;
import dev.ratelimit.sync.JdbcSyncStore;
import dev.ratelimit.sync.SyncStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** The store in the application's database, and the connection that it keeps apart from the application's. */
final class Database implements AutoCloseable {

    private static final boolean HAS_HIKARI =
            ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", Database.class.getClassLoader());

    private final DataSource source;
    private final boolean ownsSource;
    private final JdbcStore store;

    Database(DataSource ofApplication, RateLimitProperties.Jdbc settings, String application) {
        DataSource copy = HAS_HIKARI ? OwnPool.copyOf(ofApplication) : null;
        this.source = copy != null ? copy : ofApplication;
        this.ownsSource = copy != null;
        Predicate<String> createsSchema = url -> switch (settings.initializeSchema()) {
            case ALWAYS -> true;
            case EMBEDDED -> url.startsWith("jdbc:h2:mem:");
            case NEVER -> false;
        };
        try {
            this.store = JdbcStore.connect(
                    source,
                    new JdbcStore.Options(
                            application, settings.timeout(), createsSchema, settings.historyMonths(), false),
                    new SystemTicker());
        } catch (UnfitDatabaseException unfit) {
            close();
            throw new InvalidConfigurationException(List.of("store = \"jdbc\": " + unfit.getMessage()));
        }
    }

    /** {@code redis} is where its policies may have been counted until now. */
    SharedStore store(@Nullable SharedStore redis) {
        Optional.ofNullable(redis).ifPresent(store::carryOverFrom);
        return store;
    }

    SyncStore syncStore() {
        return new JdbcSyncStore(store);
    }

    /** The engine closes the store. */
    @Override
    public void close() {
        if (ownsSource) {
            OwnPool.close(source);
        }
    }

    /** Requests that hold all of the application's pool wait for the limiter, which must not wait for them. */
    private static final class OwnPool {

        static @Nullable DataSource copyOf(DataSource source) {
            HikariDataSource original;
            try {
                original = source.unwrap(HikariDataSource.class);
            } catch (SQLException anotherPool) {
                return null;
            }
            HikariDataSource copy = new HikariDataSource() {
                @Override
                public Connection getConnection() throws SQLException {
                    // The application's credentials may have been rotated.
                    setCredentials(original.getCredentials());
                    return super.getConnection();
                }
            };
            original.copyStateTo(copy);
            copy.setPoolName("ratelimit");
            copy.setMaximumPoolSize(1);
            copy.setMinimumIdle(0);
            copy.setConnectionTimeout(2_000);
            copy.setValidationTimeout(1_000);
            copy.setInitializationFailTimeout(-1);
            copy.setLeakDetectionThreshold(0);
            copy.setRegisterMbeans(false);
            return copy;
        }

        static void close(DataSource copy) {
            ((HikariDataSource) copy).close();
        }
    }
}
