package dev.ratelimit.sync;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Scheduler;
import dev.ratelimit.store.redis.LuaScript;
import dev.ratelimit.store.redis.RedisStore;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps what instances share in Redis, under {@code prefix:rl1:}. */
public final class RedisSyncStore implements SyncStore {

    private static final LuaScript SWAP_OVERRIDES = script("swap-overrides.lua");
    private static final LuaScript SWAP_BAN = script("swap-ban.lua");
    private static final LuaScript TOPIC = script("topic.lua");
    private static final LuaScript FLEET = script("fleet.lua");
    private static final String FIGURES = "{fleet}:figures";
    private static final int PAGE = 500;

    /** Each ban is in its key's own cluster slot, so each takes a call. So many are in flight at once. */
    private static final int CALLS_AT_ONCE = 16;

    private final RedisStore redis;
    private final Executor calls;

    /** When each topic's script last ran, which removes the items that have ended. */
    private final Map<String, Long> sweptAt = new ConcurrentHashMap<>();

    public RedisSyncStore(RedisStore redis, Scheduler scheduler) {
        this.redis = redis;
        this.calls = scheduler.pool("bans", CALLS_AT_ONCE, Integer.MAX_VALUE);
    }

    private static LuaScript script(String name) {
        return LuaScript.of(LuaScript.resource(RedisSyncStore.class, name));
    }

    /** Only the differences travel. */
    @Override
    public @Nullable Map<String, String> swapOverrides(Map<String, String> expected, Map<String, String> wanted) {
        String revision = expected.getOrDefault(StoredFormat.REVISION, "");
        if (expected.equals(wanted) && field("overrides", StoredFormat.REVISION).equals(revision)) {
            return null;
        }
        List<String> arguments = new ArrayList<>(List.of(revision));
        Stream.concat(expected.keySet().stream(), wanted.keySet().stream())
                .distinct()
                .filter(field -> !Objects.equals(expected.get(field), wanted.get(field)))
                .forEach(field -> arguments.addAll(List.of(field, wanted.getOrDefault(field, ""))));
        List<String> reply = redis.run(SWAP_OVERRIDES, List.of("overrides"), arguments);
        return reply.get(0).equals("swapped") ? null : fields(reply);
    }

    /** The pairs after a reply's first text. */
    private static Map<String, String> fields(List<String> reply) {
        Map<String, String> fields = new LinkedHashMap<>();
        for (int i = 1; i < reply.size(); i += 2) {
            fields.put(reply.get(i), reply.get(i + 1));
        }
        return fields;
    }

    @Override
    public List<Optional<String>> swapBans(List<BanSwap> swaps) {
        List<CompletableFuture<Optional<String>>> replies = swaps.stream()
                .map(swap -> CompletableFuture.supplyAsync(() -> Optional.of(swapBan(swap)), calls)
                        .exceptionally(unusable -> Optional.empty()))
                .toList();
        return replies.stream().map(CompletableFuture::join).toList();
    }

    private String swapBan(BanSwap swap) {
        List<String> arguments = List.of(swap.expected(), swap.wanted(), Long.toString(swap.keptUntil()));
        return redis.run(SWAP_BAN, Limit.ofBans(swap.id().policy()), swap.id().key(), arguments)
                .get(0);
    }

    @Override
    public Page exchange(String topic, long position, List<Item> added) {
        String texts = "{" + topic + "}";
        boolean swept = Math.abs(redis.now() - sweptAt.getOrDefault(topic, 0L)) < RatePeriod.MINUTE;
        if (added.isEmpty()
                && swept
                && redis.read("ZRANGEBYSCORE", texts + ":changes", "(" + position, "+inf", "LIMIT", "0", "1")
                        .isEmpty()) {
            return new Page(position, Map.of(), false);
        }
        sweptAt.put(topic, redis.now());
        List<String> arguments = new ArrayList<>(List.of(Long.toString(position), Integer.toString(PAGE)));
        added.forEach(item -> arguments.addAll(List.of(item.id(), Long.toString(item.keptUntil()), item.text())));
        List<String> reply = redis.run(TOPIC, List.of(texts, texts + ":changes", texts + ":ends"), arguments);
        return new Page(Long.parseLong(reply.get(0)), fields(reply), reply.size() > 2 * PAGE);
    }

    @Override
    public Roster report(String instance, String description, String figures, Collection<String> watching) {
        List<String> arguments = Stream.concat(Stream.of(instance, description, figures), watching.stream())
                .toList();
        List<String> reply = redis.run(FLEET, List.of("{fleet}", FIGURES), arguments);
        Roster roster = new Roster(new ArrayList<>(), new HashSet<>());
        fields(reply).forEach((name, text) -> {
            if (name.startsWith("?")) {
                roster.watched().add(name.substring(1));
            } else {
                String[] words = text.split(" ", 3);
                Duration silentFor =
                        Duration.of(Long.parseLong(reply.get(0)) - Long.parseLong(words[0]), ChronoUnit.MICROS);
                roster.members().add(new Member(name, words[2], silentFor, words[1].equals("1")));
            }
        });
        return roster;
    }

    @Override
    public String figuresOf(String instance) {
        return field(FIGURES, instance);
    }

    /** Empty if there is none. */
    private String field(String hash, String name) {
        return String.join("", redis.read("HGET", hash, name));
    }

    @Override
    public long breaks() {
        return redis.breaks();
    }
}
