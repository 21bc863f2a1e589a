package dev.ratelimit.ledger;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Epoch;
import dev.ratelimit.store.Reading;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.UsageServer;
import dev.ratelimit.store.jdbc.JdbcStore;
import dev.ratelimit.support.Databases;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** The real tables, on H2 or with {@code -Dledger.database=postgresql} or {@code mariadb} on that server. */
final class JdbcUsageServer implements UsageServer, AutoCloseable {

    private final String url = Databases.create(System.getProperty("ledger.database", "h2"));
    private final AtomicLong time = new AtomicLong(1);
    private final JdbcStore store = Databases.store(url, time::get);

    @Override
    public List<Receipt> run(List<Charge> charges, Epoch epoch, long now) {
        time.set(now);
        return store.apply(charges, true).join().stream()
                .map(receipt -> {
                    Reading reading = (Reading) receipt.detail();
                    return receipt.with(new Reading(reading.usage(), reading.order(), epoch.generation(), null));
                })
                .toList();
    }

    @Override
    public Runnable snapshot() {
        throw new UnsupportedOperationException("A database is never rolled back");
    }

    @Override
    public void clear() {
        Databases.sql(url).batchUpdate("DELETE FROM ratelimit_state", "DELETE FROM ratelimit_usage");
    }

    @Override
    public void close() {
        store.close();
    }
}
