package dev.ratelimit.store.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.stream.Stream;

/** One topic in {@code ratelimit_message}: a text for each subject, in the order of their last change. Reading takes no lock. */
public final class Topic {

    /** Its number is about the time at which it was put. */
    public record Message(long number, String subject, String text) {}

    private final Transaction transaction;
    private final String id;

    public Topic(Transaction transaction, String name) {
        this.transaction = transaction;
        this.id = transaction.id("topic", name);
    }

    /** Makes other writers wait until the transaction ends, so that no reader passes a number that is yet to commit. */
    public Topic lock() {
        var unused = transaction.get(id);
        return this;
    }

    public void put(String subject, String text, long expiresAt) {
        long number = Math.max(transaction.getNumber(id) + 1, transaction.now());
        transaction.putNumber(id, number, Transaction.FOR_EVER);
        remove(subject);
        transaction.jdbc.update(
                "INSERT INTO ratelimit_message (id, topic, sequence_number, subject, content, expires_at) VALUES (?, ?, ?, ?, ?, ?)",
                transaction.id(id, subject),
                id,
                number,
                subject.getBytes(UTF_8),
                text.getBytes(UTF_8),
                expiresAt);
    }

    public void remove(String subject) {
        transaction.jdbc.update("DELETE FROM ratelimit_message WHERE id = ?", transaction.id(id, subject));
    }

    /** Empty if there is none. */
    public String textOf(String subject) {
        return select("id = ?", transaction.id(id, subject)).stream()
                .map(Message::text)
                .findAny()
                .orElse("");
    }

    public List<Message> after(long number, int most) {
        return select("topic = ? AND sequence_number > ? ORDER BY sequence_number LIMIT ?", id, number, most);
    }

    private List<Message> select(String condition, Object... values) {
        return transaction.jdbc.query(
                "SELECT sequence_number, subject, content FROM ratelimit_message WHERE expires_at > ? AND " + condition,
                (row, index) -> new Message(
                        row.getLong(1), new String(row.getBytes(2), UTF_8), new String(row.getBytes(3), UTF_8)),
                Stream.concat(Stream.of(transaction.now()), Stream.of(values)).toArray());
    }
}
