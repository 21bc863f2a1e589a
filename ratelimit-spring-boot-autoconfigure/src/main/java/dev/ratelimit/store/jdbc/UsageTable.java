package dev.ratelimit.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Accounts;
import dev.ratelimit.store.Bookkeeper;
import dev.ratelimit.store.Ticker;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowCallbackHandler;

/** One transaction's view of {@code ratelimit_usage}, which billing jobs read. */
final class UsageTable {

    /** A database may refuse to store these. */
    private static final Pattern UNSTORABLE = Pattern.compile("[\\p{Cc}\\p{Cs}]");

    private static final List<String> COLUMNS = List.of(
            "id varchar",
            "application varchar",
            "policy varchar",
            "key_digest varchar",
            "caller varchar",
            "period_unit varchar",
            "period_start timestamp",
            "period_end timestamp",
            "allowance int8",
            "used int8",
            "credits int8");
    private static final String UPDATE = """
caller = COALESCE(NULLIF(new.caller, ratelimit_usage.key_digest), ratelimit_usage.caller),
allowance = COALESCE(new.allowance, ratelimit_usage.allowance),
used = ratelimit_usage.used + new.used,
credits = ratelimit_usage.credits + new.credits""";

    private record Addition(Bookkeeper.Period period, long used, long credits) {}

    private final Transaction transaction;
    private final Map<String, Addition> additions = new TreeMap<>();

    UsageTable(Transaction transaction) {
        this.transaction = transaction;
    }

    private String id(Bookkeeper.Period period, long end) {
        return transaction.id(period.limit().name(), period.caller().digest(), end);
    }

    void add(Bookkeeper.Period period, long used, long credits) {
        additions.merge(
                id(period, period.end()),
                new Addition(period, used, credits),
                (earlier, later) -> new Addition(period, earlier.used + used, earlier.credits + credits));
    }

    long creditsSpentIn(Bookkeeper.Period period) {
        String id = id(period, period.end());
        Addition unsaved = additions.get(id);
        Long saved = transaction.jdbc.queryForObject(
                "SELECT COALESCE(SUM(credits), 0) FROM ratelimit_usage WHERE id = ?", Long.class, id);
        return requireNonNull(saved) + (unsaved == null ? 0 : unsaved.credits);
    }

    void move(long formerEnd, Bookkeeper.Period period) {
        String id = id(period, formerEnd);
        Optional.ofNullable(additions.remove(id)).ifPresent(unsaved -> add(period, unsaved.used, unsaved.credits));
        transaction.jdbc.query(
                "SELECT used, credits FROM ratelimit_usage WHERE id = ?",
                (RowCallbackHandler) saved -> add(period, saved.getLong(1), saved.getLong(2)),
                id);
        transaction.jdbc.update("DELETE FROM ratelimit_usage WHERE id = ?", id);
    }

    boolean hasChanges() {
        return !additions.isEmpty();
    }

    Insert additions() {
        return new Insert(
                "ratelimit_usage",
                COLUMNS,
                UPDATE,
                additions.entrySet().stream()
                        .map(each -> values(each.getKey(), each.getValue()))
                        .toList());
    }

    private @Nullable Object[] values(String id, Addition addition) {
        Bookkeeper.Period period = addition.period;
        Limit limit = period.limit();
        ClientKey caller = period.caller();
        boolean readable = requireNonNull(limit.billing()).showsKeys()
                && caller.isPlain()
                && !UNSTORABLE.matcher(caller.text()).find();
        return new @Nullable Object[] {
            id,
            transaction.application,
            period.account().policy(),
            caller.digest().toString(),
            readable ? caller.text() : caller.digest().toString(),
            limit.periodName(),
            utc(period.start()),
            utc(period.end()),
            limit.renewal().guessed() ? null : limit.count(),
            addition.used,
            addition.credits
        };
    }

    List<Accounts.PastUsage> history(Accounts.Id account) {
        return transaction.jdbc.query(
                "SELECT period_unit, period_end, COALESCE(allowance, ?), used, credits FROM ratelimit_usage WHERE key_digest = ? AND application = ? AND policy = ? AND period_end <= ? ORDER BY period_end DESC, period_unit",
                (row, number) -> new Accounts.PastUsage(
                        row.getString(1),
                        row.getObject(2, LocalDateTime.class).toEpochSecond(ZoneOffset.UTC) * RatePeriod.SECOND,
                        row.getLong(3),
                        row.getLong(4),
                        row.getLong(5)),
                Rate.MAX_COUNT,
                account.key().toString(),
                transaction.application,
                account.policy(),
                utc(transaction.now()));
    }

    static LocalDateTime utc(long micros) {
        return LocalDateTime.ofInstant(Ticker.instant(micros), ZoneOffset.UTC);
    }
}
