package dev.ratelimit.store.redis;

import dev.ratelimit.store.Account;
import dev.ratelimit.store.Key;
import io.lettuce.core.cluster.SlotHash;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Names accounts in Redis: {@code prefix:rl1:policy:algorithm:period:{tag}digest}. The 1 is the format's version. The tag
 * puts the key in the cluster slot that its digest names.
 */
final class KeyNames {

    private static final int VERSION = 1;
    private static final byte[][] TAGS = tags();

    private final String root;

    /** One entry for each configured policy and period. */
    private final Map<String, byte[]> heads = new ConcurrentHashMap<>();

    KeyNames(String prefix) {
        // A brace in the prefix would become the hash tag.
        root = prefix.replace("%", "%25").replace("{", "%7B").replace("}", "%7D") + ":rl" + VERSION + ":";
    }

    /** A key that is no account. */
    String of(String name) {
        return root + name;
    }

    byte[] of(Account account) {
        byte[] head = heads.get(account.limit());
        if (head == null) {
            head = (root + account.limit() + ":").getBytes(StandardCharsets.UTF_8);
            heads.put(account.limit(), head);
        }
        byte[] tag = TAGS[account.key().slot()];
        byte[] digest = account.key().encoded();
        return ByteBuffer.allocate(head.length + tag.length + digest.length)
                .put(head)
                .put(tag)
                .put(digest)
                .array();
    }

    /** For each slot, the first number in base 36 that hashes to it. */
    private static byte[][] tags() {
        byte[][] tags = new byte[Key.SLOTS][];
        for (int number = 0, found = 0; found < Key.SLOTS; number++) {
            String tag = Integer.toString(number, 36);
            int slot = SlotHash.getSlot(tag.getBytes(StandardCharsets.US_ASCII));
            if (tags[slot] == null) {
                tags[slot] = ("{" + tag + "}").getBytes(StandardCharsets.US_ASCII);
                found++;
            }
        }
        return tags;
    }
}
