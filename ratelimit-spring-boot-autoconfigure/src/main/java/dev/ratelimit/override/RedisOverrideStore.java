package dev.ratelimit.override;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.redis.RedisStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.core.io.ClassPathResource;

/** The hash {@code prefix:rl1:overrides}. */
final class RedisOverrideStore implements OverrideStore {

    private final RedisStore redis;
    private final String script;

    RedisOverrideStore(RedisStore redis) {
        this.redis = redis;
        try {
            this.script = new ClassPathResource("swap.lua", RedisOverrideStore.class).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public SwapResult swap(Map<String, String> expected, Map<String, String> wanted) {
        List<String> reply =
                redis.run(script, "overrides", arguments(expected, wanted)).join();
        long micros = Long.parseLong(reply.get(0)) * RatePeriod.SECOND + Long.parseLong(reply.get(1));
        if (reply.get(2).equals("swapped")) {
            return new SwapResult(micros, null);
        }
        Map<String, String> instead = new HashMap<>();
        for (int i = 3; i < reply.size(); i += 2) {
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
