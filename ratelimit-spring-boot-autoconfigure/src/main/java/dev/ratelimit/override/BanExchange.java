package dev.ratelimit.override;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.engine.Ban;
import dev.ratelimit.engine.BanChange;
import dev.ratelimit.engine.BanList;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.DataLoss;
import dev.ratelimit.store.redis.LuaScript;
import dev.ratelimit.store.redis.RedisStore;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Stores this instance's changes to bans, and reads the others'. A ban is kept twice: under its key, where decisions
 * can check it, and in a directory of them all, from which instances keep their copies.
 */
final class BanExchange {

    private static final LuaScript SWAP = LuaScript.of(LuaScript.resource(BanExchange.class, "swap-ban.lua"));
    private static final LuaScript DIRECTORY = LuaScript.of(LuaScript.resource(BanExchange.class, "bans.lua"));
    private static final List<String> DIRECTORY_KEYS = List.of("{bans}", "{bans}:changes", "{bans}:ends");
    private static final int MOST_WRITTEN = 100;
    private static final int MOST_READ = 500;

    private final RedisStore redis;
    private final BanList list;

    /** The number of the last change that was read. */
    private long position;

    private int lossesSeen;

    /** What is still to be put back, after Redis has lost data. */
    private final Deque<BanChange> lost = new ArrayDeque<>();

    BanExchange(RedisStore redis, BanList list) {
        this.redis = redis;
        this.list = list;
    }

    /** Stores some changes, and reads all of the others'. Tells whether more can be stored straight away. */
    synchronized boolean exchange() {
        catchUpWithLosses();
        List<BanChange> changes = new ArrayList<>(list.unsent(MOST_WRITTEN));
        List<BanChange> restoring = lost.stream()
                .limit(redis.status().degraded() ? 0 : MOST_WRITTEN - changes.size())
                .toList();
        changes.addAll(restoring);
        Map<BanChange, Optional<Ban>> outcomes = new LinkedHashMap<>();
        for (BanChange change : changes) {
            try {
                outcomes.put(change, Optional.ofNullable(store(change)));
            } catch (CompletionException unusable) {
                list.postpone(change);
            }
        }
        try {
            for (boolean more = updateDirectory(outcomes); more; ) {
                more = updateDirectory(Map.of());
            }
        } catch (CompletionException unusable) {
            outcomes.keySet().forEach(list::postpone);
            return false;
        }
        restoring.stream().filter(outcomes::containsKey).forEach(lost::remove);
        return !outcomes.isEmpty() && (!lost.isEmpty() || !list.unsent(1).isEmpty());
    }

    private void catchUpWithLosses() {
        for (DataLoss loss : redis.losses()) {
            if (loss.number() > lossesSeen) {
                lossesSeen = loss.number();
                lost.clear();
                if (loss.deliberate()) {
                    list.forget(id -> loss.slots().test(id.key().slot()));
                    position = 0;
                } else {
                    list.all().forEach((id, ban) -> lost.add(BanChange.restoring(id, ban)));
                }
            }
        }
    }

    /** Puts what has been stored in the directory, and reads on in that. Tells whether there is more to read. */
    private boolean updateDirectory(Map<BanChange, Optional<Ban>> outcomes) {
        List<String> arguments = new ArrayList<>(List.of(Long.toString(position)));
        outcomes.forEach((change, outcome) -> outcome.ifPresent(ban -> arguments.addAll(
                List.of(change.id().key() + " " + change.id().policy(), Long.toString(ban.keptUntil()), text(ban)))));
        List<String> reply = redis.run(DIRECTORY, DIRECTORY_KEYS, arguments.toArray(String[]::new));
        outcomes.forEach((change, outcome) -> {
            list.settle(change, outcome.orElse(null));
            change.stored().complete(true);
        });
        for (int i = 1; i < reply.size(); i += 2) {
            String[] id = reply.get(i).split(" ", 2);
            list.learn(new Ban.Id(id[1], KeyDigest.parse(id[0])), read(reply.get(i + 1)));
        }
        position = Long.parseLong(reply.get(0));
        return reply.size() > 2 * MOST_READ;
    }

    /** Applies the change to what is stored, by compare-and-set, and returns what is stored then. */
    private @Nullable Ban store(BanChange change) {
        Limit limit = Limit.ofBans(change.id().policy());
        String present = redis.run(SWAP, limit, change.id().key()).get(0);
        while (true) {
            Ban stored = present.isEmpty() ? null : read(present);
            Ban next = change.applyTo(stored);
            if (next == null) {
                return stored;
            }
            present = redis.run(SWAP, limit, change.id().key(), present, text(next), Long.toString(next.keptUntil()))
                    .get(0);
            if (present.equals(text(next))) {
                change.onMade().accept(next);
                return next;
            }
        }
    }

    /** This is part of the stored format. */
    private static String text(Ban ban) {
        return ban.at() + " " + ban.until() + " " + ban.offences() + " " + URLEncoder.encode(ban.by(), UTF_8);
    }

    private static Ban read(String text) {
        String[] words = text.split(" ", -1);
        return new Ban(
                Long.parseLong(words[1]),
                Integer.parseInt(words[2]),
                Long.parseLong(words[0]),
                URLDecoder.decode(words[3], UTF_8));
    }
}
