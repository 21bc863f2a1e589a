package dev.ratelimit.store.jdbc;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.store.Accounts;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.SharedStore;
import dev.ratelimit.store.StoreStatus;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.Warning;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Keeps usage and accounts in the application's database. */
public final class JdbcStore implements SharedStore {

    /** For work other than decisions, beyond their deadline. */
    private static final Duration PATIENCE = Duration.ofSeconds(4);

    private final DatabaseClock clock;
    private final Worker worker;
    private final Duration longestWait;
    private final Accounts accounts = new JdbcAccounts(this);
    private volatile @Nullable CarryOver carryOver;

    /**
     * How to use the database.
     *
     * @param application keeps this application's rows apart from another's
     * @param deadline the longest that a decision waits
     * @param createsSchema whether to create missing tables in the database that has this URL
     * @param ownClock whether decisions follow this instance's clock instead of the database's, as tests need
     */
    public record Options(
            String application,
            Duration deadline,
            Predicate<String> createsSchema,
            int historyMonths,
            boolean ownClock) {}

    /** Returns whether or not the database is there. Throws {@link UnfitDatabaseException} if it is, and lacks the schema. */
    public static JdbcStore connect(DataSource source, Options options, Ticker ticker) {
        JdbcStore store = new JdbcStore(source, options, ticker);
        UnfitDatabaseException unfit = store.worker.start();
        if (unfit != null) {
            store.close();
            throw unfit;
        }
        return store;
    }

    private JdbcStore(DataSource source, Options options, Ticker ticker) {
        this.clock = new DatabaseClock(ticker, options.ownClock);
        this.worker = new Worker(source, options, clock);
        this.longestWait = options.deadline.plus(PATIENCE);
    }

    /** Months and years go on from what that store has counted. It is closed with this one. */
    public void carryOverFrom(SharedStore former) {
        carryOver = new CarryOver(former, worker, System.nanoTime());
    }

    @Override
    public CompletableFuture<List<Receipt>> apply(List<Charge> charges, boolean callerWaits) {
        CarryOver first = carryOver;
        return first == null
                ? worker.decide(charges)
                : first.before(charges).thenCompose(done -> worker.decide(charges));
    }

    /**
     * Runs the work in a transaction of its own, perhaps more than once, and blocks.
     *
     * @throws CompletionException if the database does not answer
     */
    public <T> T run(Function<Transaction, T> work) {
        return worker.submit(work)
                .orTimeout(longestWait.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** How many connections have ended. */
    public long breaks() {
        return worker.breaks();
    }

    @Override
    public Accounts accounts() {
        return accounts;
    }

    @Override
    public boolean isUsable(KeyDigest key) {
        return worker.isUsable();
    }

    @Override
    public long now() {
        return clock.now();
    }

    @Override
    public int instances() {
        return worker.upkeep.instances();
    }

    @Override
    public StoreStatus status() {
        return worker.status();
    }

    @Override
    public List<Warning> warnings() {
        return List.of(worker.slow);
    }

    @Override
    public void close() {
        worker.close();
        Optional.ofNullable(carryOver).ifPresent(CarryOver::close);
    }
}
