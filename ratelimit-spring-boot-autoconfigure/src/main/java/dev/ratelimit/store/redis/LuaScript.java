package dev.ratelimit.store.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisNoScriptException;
import redis.clients.jedis.util.JedisClusterCRC16;

/** A script's text, and the digest by which Redis knows it. */
public final class LuaScript {

    private final byte[] source;
    private final byte[] digest;

    LuaScript(String text) {
        source = text.getBytes(StandardCharsets.UTF_8);
        try {
            byte[] sha = MessageDigest.getInstance("SHA-1").digest(source);
            digest = HexFormat.of().formatHex(sha).getBytes(StandardCharsets.US_ASCII);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A script for {@link RedisStore#run}. It finds the time, in microseconds, in {@code now}. */
    public static LuaScript of(String text) {
        return new LuaScript(resource(LuaScript.class, "clock.lua") + text);
    }

    public static String resource(Class<?> neighbour, String name) {
        try {
            return new ClassPathResource(name, neighbour).getContentAsString(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The start of a command that runs it. The keys and arguments come next. */
    CommandArguments command(boolean withSource, int keys) {
        return withSource
                ? new CommandArguments(Protocol.Command.EVAL).add(source).add(keys)
                : new CommandArguments(Protocol.Command.EVALSHA).add(digest).add(keys);
    }

    int sourceBytes() {
        return source.length;
    }

    /** Runs it with keys of one slot, and sends its text only if Redis lacks it. */
    @Nullable
    Object run(Commands redis, List<String> keys, Object... arguments) {
        int slot = JedisClusterCRC16.getSlot(keys.get(0).getBytes(StandardCharsets.UTF_8));
        try {
            return redis.call(slot, command(false, keys.size()).addObjects(keys).addObjects(arguments));
        } catch (JedisNoScriptException unknown) {
            return redis.call(slot, command(true, keys.size()).addObjects(keys).addObjects(arguments));
        }
    }

    @Nullable
    Object run(Commands redis, String key, Object... arguments) {
        return run(redis, List.of(key), arguments);
    }
}
