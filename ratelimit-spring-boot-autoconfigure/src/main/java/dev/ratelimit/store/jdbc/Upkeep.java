package dev.ratelimit.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.policy.RatePeriod;
import java.util.List;

/** What an instance does each second: it reads the clock, is counted, and deletes some of what has expired. */
final class Upkeep {

    private static final int MOST_DELETED = 100;
    private static final int MOST_INSTANCES = 10_000;
    private static final long CENSUS = 5 * RatePeriod.SECOND;

    private final String instance;
    private final DatabaseClock clock;
    private final int historyMonths;
    private long countedAt;
    private boolean behind;
    private volatile int instances = 1;

    Upkeep(String instance, DatabaseClock clock, int historyMonths) {
        this.instance = instance;
        this.clock = clock;
        this.historyMonths = historyMonths;
    }

    int instances() {
        return instances;
    }

    /** Tells whether more waits to be deleted. */
    boolean run(Transaction transaction) {
        clock.set(requireNonNull(transaction.jdbc.queryForObject("SELECT " + transaction.dialect.now, Long.class)));
        long now = transaction.now();
        boolean census = Math.abs(now - countedAt) >= CENSUS;
        if (census) {
            Topic running = new Topic(transaction, "instances");
            running.put(instance, "", now + 3 * CENSUS);
            instances = running.after(0, MOST_INSTANCES).size();
            countedAt = now;
        }
        if (census || behind) {
            int state = delete(transaction, "ratelimit_state", "expires_at < ?", now);
            int messages = delete(transaction, "ratelimit_message", "expires_at < ?", now);
            int usage = delete(
                    transaction,
                    "ratelimit_usage",
                    "application = ? AND period_end < ?",
                    transaction.application,
                    UsageTable.utc(now).minusMonths(historyMonths));
            behind = state + messages + usage >= MOST_DELETED;
        }
        return behind;
    }

    /** It waits for no lock, and so cannot deadlock with a decision. */
    private static int delete(Transaction transaction, String table, String condition, Object... values) {
        List<Object[]> ids = transaction.jdbc.query(
                "SELECT id FROM " + table + " WHERE " + condition + " LIMIT " + MOST_DELETED
                        + " FOR UPDATE SKIP LOCKED",
                (row, index) -> new Object[] {row.getString(1)},
                values);
        transaction.jdbc.batchUpdate("DELETE FROM " + table + " WHERE id = ?", ids);
        return ids.size();
    }
}
