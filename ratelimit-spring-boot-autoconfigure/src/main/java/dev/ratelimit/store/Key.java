package dev.ratelimit.store;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** The first 128 bits of the SHA-256 of a caller's key: all that a store ever sees of it. */
public record Key(long high, long low) {

    /** The number of slots in a Redis Cluster. */
    public static final int SLOTS = 16_384;

    private static final ThreadLocal<MessageDigest> SHA_256 = ThreadLocal.withInitial(Key::sha256);

    /** Keys in different namespaces differ, whatever their text. */
    public static Key of(char namespace, String text) {
        MessageDigest digest = SHA_256.get();
        digest.update((byte) namespace);
        return of(digest.digest(text.getBytes(StandardCharsets.UTF_8)));
    }

    /** Reads what {@link #toString} wrote, or throws {@link IllegalArgumentException}. */
    public static Key parse(String text) {
        byte[] bytes = Base64.getUrlDecoder().decode(text);
        if (bytes.length != 2 * Long.BYTES) {
            throw new IllegalArgumentException("Not the id of a key");
        }
        return of(bytes);
    }

    private static Key of(byte[] bytes) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return new Key(buffer.getLong(), buffer.getLong());
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The cluster slot that holds all of this caller's usage. */
    public int slot() {
        return (int) (low & (SLOTS - 1));
    }

    /** Siblings lie evenly spaced around the slots, so that they reach every primary. */
    Key sibling(int index, int siblings) {
        int slot = (slot() + index * SLOTS / siblings) % SLOTS;
        return new Key(high, low - slot() + slot);
    }

    /** The digest as 22 URL-safe characters. */
    public byte[] encoded() {
        byte[] bytes =
                ByteBuffer.allocate(2 * Long.BYTES).putLong(high).putLong(low).array();
        return Base64.getUrlEncoder().withoutPadding().encode(bytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key that && high == that.high && low == that.low;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(high ^ low);
    }

    @Override
    public String toString() {
        return new String(encoded(), StandardCharsets.US_ASCII);
    }
}
