package dev.ratelimit.override;

import dev.ratelimit.store.redis.LuaScript;
import dev.ratelimit.store.redis.RedisStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The hash {@code prefix:rl1:overrides}. */
final class RedisOverrideStore implements OverrideStore {

    private static final LuaScript SWAP = LuaScript.of(LuaScript.resource(RedisOverrideStore.class, "swap.lua"));

    private final RedisStore redis;

    RedisOverrideStore(RedisStore redis) {
        this.redis = redis;
    }

    @Override
    public long breaks() {
        return redis.breaks();
    }

    @Override
    public SwapResult swap(Map<String, String> expected, Map<String, String> wanted) {
        List<String> reply = redis.run(SWAP, "overrides", arguments(expected, wanted));
        long micros = Long.parseLong(reply.get(0));
        if (reply.get(1).equals("swapped")) {
            return new SwapResult(micros, null);
        }
        Map<String, String> instead = new HashMap<>();
        for (int i = 2; i < reply.size(); i += 2) {
            instead.put(reply.get(i), reply.get(i + 1));
        }
        return new SwapResult(micros, instead);
    }

    /** Only the differences travel. */
    private static String[] arguments(Map<String, String> expected, Map<String, String> wanted) {
        List<String> arguments = new ArrayList<>(List.of(expected.getOrDefault(StoredFormat.REVISION, "")));
        wanted.forEach((field, value) -> {
            if (!value.equals(expected.get(field))) {
                arguments.addAll(List.of(field, value));
            }
        });
        for (String field : expected.keySet()) {
            if (!wanted.containsKey(field)) {
                arguments.addAll(List.of(field, ""));
            }
        }
        return arguments.toArray(String[]::new);
    }
}
