package dev.ratelimit.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.jdbc.JdbcStore;
import dev.ratelimit.support.Databases;
import java.util.Optional;
import org.junit.jupiter.api.Nested;

/** On H2, and on each database server that is installed. */
class JdbcContractTest {

    abstract static class OnDatabase extends StoreContract {

        private final String kind;
        private JdbcStore store;

        OnDatabase(String kind) {
            this.kind = kind;
        }

        @Override
        Store open(Ticker clock) {
            store = Databases.store(Databases.create(kind), clock);
            return (charges, callerWaits) -> store.apply(charges, callerWaits).thenApply(receipts -> {
                assertThat(receipts).as("%s", store.status()).noneMatch(Receipt::degraded);
                return receipts;
            });
        }

        @Override
        void stopServers() {
            Optional.ofNullable(store).ifPresent(JdbcStore::close);
        }
    }

    @Nested
    class OnH2 extends OnDatabase {
        OnH2() {
            super("h2");
        }
    }

    @Nested
    class OnPostgres extends OnDatabase {
        OnPostgres() {
            super("postgresql");
        }
    }

    @Nested
    class OnMariaDb extends OnDatabase {
        OnMariaDb() {
            super("mariadb");
        }
    }
}
