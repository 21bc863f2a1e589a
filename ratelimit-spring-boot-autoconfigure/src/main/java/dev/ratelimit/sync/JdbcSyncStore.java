package dev.ratelimit.sync;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.jdbc.JdbcStore;
import dev.ratelimit.store.jdbc.Topic;
import dev.ratelimit.store.jdbc.Transaction;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Keeps what instances share in the database. */
public record JdbcSyncStore(JdbcStore database) implements SyncStore {

    private static final int PAGE = 500;
    private static final int MOST_MEMBERS = 10_000;
    private static final long WATCHED_FOR = 15 * RatePeriod.SECOND;
    private static final long LISTED_FOR = 2 * RatePeriod.HOUR;

    /** A ban begins as a counter does, with its end as the first number, so that decisions can read it. */
    private static final int BAN_HEAD = 3 * Double.BYTES;

    @Override
    public @Nullable Map<String, String> swapOverrides(Map<String, String> expected, Map<String, String> wanted) {
        return database.<Optional<Map<String, String>>>run(transaction -> {
                    Topic fields = new Topic(transaction, "overrides");
                    if (!expected.equals(wanted)) {
                        fields.lock();
                    }
                    if (!fields.textOf(StoredFormat.REVISION)
                            .equals(expected.getOrDefault(StoredFormat.REVISION, ""))) {
                        return Optional.of(texts(fields.after(0, Integer.MAX_VALUE)));
                    }
                    expected.keySet().stream()
                            .filter(field -> !wanted.containsKey(field))
                            .forEach(fields::remove);
                    wanted.forEach((field, value) -> {
                        if (!value.equals(expected.get(field))) {
                            fields.put(field, value, Transaction.FOR_EVER);
                        }
                    });
                    return Optional.empty();
                })
                .orElse(null);
    }

    private static Map<String, String> texts(List<Topic.Message> messages) {
        Map<String, String> texts = new LinkedHashMap<>();
        messages.forEach(message -> texts.put(message.subject(), message.text()));
        return texts;
    }

    @Override
    public List<Optional<String>> swapBans(List<BanSwap> swaps) {
        try {
            return database.run(transaction -> {
                transaction.lock(
                        swaps.stream().map(swap -> id(transaction, swap)).toList());
                return swaps.stream()
                        .map(swap -> Optional.of(swapBan(transaction, swap)))
                        .toList();
            });
        } catch (CompletionException unusable) {
            return Collections.nCopies(swaps.size(), Optional.empty());
        }
    }

    private static String id(Transaction transaction, BanSwap swap) {
        return transaction.id(Limit.ofBans(swap.id().policy()).name(), swap.id().key());
    }

    private static String swapBan(Transaction transaction, BanSwap swap) {
        byte[] stored = transaction.get(id(transaction, swap));
        String present = stored == null ? "" : new String(stored, BAN_HEAD, stored.length - BAN_HEAD, UTF_8);
        if (!present.equals(swap.expected())) {
            return present;
        }
        byte[] text = swap.wanted().getBytes(UTF_8);
        double end = Double.parseDouble(swap.wanted().split(" ", -1)[1]);
        transaction.put(
                id(transaction, swap),
                ByteBuffer.allocate(BAN_HEAD + text.length)
                        .putDouble(end)
                        .put(BAN_HEAD, text)
                        .array(),
                swap.keptUntil());
        return swap.wanted();
    }

    @Override
    public Page exchange(String name, long position, List<Item> added) {
        return database.run(transaction -> {
            Topic topic = new Topic(transaction, name);
            for (Item item : added) {
                if (timeOf(topic.lock().textOf(item.id())) < timeOf(item.text())) {
                    topic.put(item.id(), item.text(), item.keptUntil());
                }
            }
            List<Topic.Message> changed = topic.after(position, PAGE);
            return new Page(
                    changed.isEmpty()
                            ? position
                            : changed.get(changed.size() - 1).number(),
                    texts(changed),
                    changed.size() == PAGE);
        });
    }

    private static long timeOf(String text) {
        return text.isEmpty() ? -1 : Long.parseLong(text.split(" ", 2)[0]);
    }

    @Override
    public Roster report(String instance, String description, String figures, Collection<String> watching) {
        return database.run(transaction -> {
            Topic members = new Topic(transaction, "fleet").lock();
            Topic watched = new Topic(transaction, "watched");
            long now = transaction.now();
            members.put(
                    instance,
                    (figures.isEmpty() ? "0" : "1") + description,
                    description.isEmpty() ? now : now + LISTED_FOR);
            if (!figures.isEmpty()) {
                new Topic(transaction, "figures").put(instance, figures, now + WATCHED_FOR);
            }
            watching.forEach(name -> watched.put(name, "", now + WATCHED_FOR));
            Set<String> names = texts(watched.after(0, MOST_MEMBERS)).keySet();
            List<Topic.Message> listed = names.isEmpty() ? List.of() : members.after(0, MOST_MEMBERS);
            return new Roster(
                    listed.stream()
                            .map(each -> new Member(
                                    each.subject(),
                                    each.text().substring(1),
                                    Duration.of(Math.max(0, now - each.number()), ChronoUnit.MICROS),
                                    each.text().startsWith("1")))
                            .toList(),
                    names);
        });
    }

    @Override
    public String figuresOf(String instance) {
        return database.run(transaction -> new Topic(transaction, "figures").textOf(instance));
    }

    @Override
    public long breaks() {
        return database.breaks();
    }
}
