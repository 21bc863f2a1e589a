package dev.ratelimit.store.jdbc;

import dev.ratelimit.key.KeyDigest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * One transaction's view of {@code ratelimit_state}, a table of bytes by id. Rows are locked as they are read, and
 * written once, at the end. A row that is missing cannot be locked: if another instance inserts it first, the transaction
 * is run again.
 */
public final class Transaction {

    public static final long FOR_EVER = Long.MAX_VALUE;

    private static final List<String> COLUMNS = List.of("id varchar", "content bytea", "expires_at int8");

    @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
    private record Row(byte[] content, long expiresAt) {}

    final JdbcTemplate jdbc;
    final Dialect dialect;
    final String application;
    final UsageTable usage = new UsageTable(this);
    private final DatabaseClock clock;
    private final Set<String> asked = new HashSet<>();
    private final Map<String, Row> stored = new HashMap<>();
    private final Map<String, Row> changed = new TreeMap<>();
    private long now;

    Transaction(Session session, String application, DatabaseClock clock) {
        this.jdbc = session.jdbc;
        this.dialect = session.dialect;
        this.application = application;
        this.clock = clock;
    }

    /** The id of what these words name in this application. Ids have one length, whatever users have typed. */
    public String id(Object... words) {
        StringBuilder name = new StringBuilder(application);
        for (Object word : words) {
            name.append('\n').append(word);
        }
        return KeyDigest.of('r', name.toString()).toString();
    }

    /** The database's time, in microseconds. It stays the same from the first call on. */
    public long now() {
        now = now == 0 ? clock.now() : now;
        return now;
    }

    /** Reads many rows at once. All instances lock in the same order, so that none deadlocks. */
    public void lock(Collection<String> ids) {
        List<String> unread = ids.stream().filter(asked::add).sorted().toList();
        if (!unread.isEmpty()) {
            jdbc.query(dialect.lock(unread), found -> {
                stored.put(found.getString(1), new Row(found.getBytes(2), found.getLong(3)));
                clock.set(found.getLong(4));
            });
        }
    }

    /** Null if there is no such row, or it has expired. */
    public byte @Nullable [] get(String id) {
        if (!asked.contains(id)) {
            lock(List.of(id));
        }
        Row row = changed.getOrDefault(id, stored.get(id));
        return row == null || row.expiresAt <= now() ? null : row.content;
    }

    /** Call {@link #get} first. */
    public void put(String id, byte[] content, long expiresAt) {
        changed.put(id, new Row(content, expiresAt));
    }

    /** 0 if there is no such row. */
    public long getNumber(String id) {
        byte[] content = get(id);
        return content == null ? 0 : ByteBuffer.wrap(content).getLong();
    }

    public void putNumber(String id, long number, long expiresAt) {
        put(id, ByteBuffer.allocate(Long.BYTES).putLong(number).array(), expiresAt);
    }

    boolean hasChanges() {
        return !changed.isEmpty() || usage.hasChanges();
    }

    /** The rows of usage come last, since their counters' locks guard them. Only the commit may follow. */
    void save() {
        List<@Nullable Object[]> updated = new ArrayList<>();
        List<@Nullable Object[]> inserted = new ArrayList<>();
        changed.forEach((id, row) ->
                (stored.containsKey(id) ? updated : inserted).add(new Object[] {id, row.content, row.expiresAt}));
        List<Insert> inserts = Stream.of(
                        new Insert(
                                "ratelimit_state",
                                COLUMNS,
                                "content = new.content, expires_at = new.expires_at",
                                updated),
                        new Insert("ratelimit_state", COLUMNS, null, inserted),
                        usage.additions())
                .filter(insert -> !insert.rows().isEmpty())
                .toList();
        if (!inserts.isEmpty()) {
            Insert.runLast(inserts, jdbc, dialect);
        }
    }
}
