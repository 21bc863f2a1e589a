package dev.ratelimit.override;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.store.Notice;
import dev.ratelimit.store.Notices;
import dev.ratelimit.store.redis.LuaScript;
import dev.ratelimit.store.redis.RedisStore;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/** Passes {@link Notice}s between instances, through a short log in {@code prefix:rl1:notices}. */
final class NoticeExchange {

    private static final LuaScript SCRIPT = LuaScript.of(LuaScript.resource(NoticeExchange.class, "notices.lua"));
    private static final int MOST_PER_CALL = 500;

    private final RedisStore redis;
    private final Notices notices;

    /** Tells this instance's own notices apart, which it has acted on already. */
    private final String sender = UUID.randomUUID().toString().substring(24);

    /** The number of the last notice that was read; -1 before the first look. */
    private long position = -1;

    private List<Notice> unsent = List.of();

    NoticeExchange(RedisStore redis, Notices notices) {
        this.redis = redis;
        this.notices = notices;
    }

    /** Sends this instance's notices and reads the others'. Whatever fails is tried again next time. */
    synchronized void exchange() {
        try {
            boolean more;
            do {
                unsent = unsent.isEmpty() ? notices.takeOutgoing(MOST_PER_CALL) : unsent;
                int received = exchange(unsent);
                more = unsent.size() == MOST_PER_CALL || received >= MOST_PER_CALL;
                unsent = List.of();
            } while (more);
        } catch (CompletionException unusable) {
            // The store reports the outage.
        }
    }

    /** The same, but only if there is something to send. */
    synchronized void send() {
        unsent = unsent.isEmpty() ? notices.takeOutgoing(MOST_PER_CALL) : unsent;
        if (!unsent.isEmpty()) {
            exchange();
        }
    }

    private int exchange(List<Notice> outgoing) {
        String[] arguments = Stream.concat(
                        Stream.of(Long.toString(position)),
                        outgoing.stream().map(each -> sender + " " + each.at() + " " + each.key() + " " + each.name()))
                .toArray(String[]::new);
        List<String> reply = redis.run(SCRIPT, "notices", arguments);
        if (reply.get(1).equals("missed")) {
            notices.receiveUnknown();
        }
        for (String line : reply.subList(2, reply.size())) {
            String[] words = line.split(" ", 5);
            if (!words[1].equals(sender)) {
                notices.receive(new Notice(words[4], KeyDigest.parse(words[3]), Long.parseLong(words[2])));
            }
        }
        position = Long.parseLong(reply.get(0));
        return reply.size() - 2;
    }
}
