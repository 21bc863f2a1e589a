package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.policy.RatePeriod;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Keeps watch over one connection. It proves that an idle one still answers, so that health is true without traffic and
 * no firewall forgets it. It also follows Redis's clock, notices a flush or evictions, and renews expiring credentials.
 */
final class Heartbeat {

    private static final LuaScript SCRIPT = new LuaScript(LuaScript.resource(Heartbeat.class, "heartbeat.lua"));
    private static final Pattern EVICTED = Pattern.compile("evicted_keys:(\\d+)");
    private static final int BEATS_PER_INFO = 5;
    private static final long CREDENTIALS_NANOS = Duration.ofSeconds(3).toNanos();

    /** When the data in one cluster slot began, which changes when it is flushed or Redis restarts empty. */
    record Epoch(int slot, long began) {}

    private final NodeClient node;
    private final ScriptBatcher batcher;
    private final RedisParts parts;

    private RedisTarget.Credentials credentials;
    private volatile @Nullable Epoch epoch;
    private long nextBeatAt;
    private long nextCredentialsAt = System.nanoTime() + CREDENTIALS_NANOS;
    private int beats;
    private long evicted = Long.MAX_VALUE;
    private boolean infoDenied;

    Heartbeat(NodeClient node, ScriptBatcher batcher, RedisParts parts, RedisTarget.Credentials credentials) {
        this.node = node;
        this.batcher = batcher;
        this.parts = parts;
        this.credentials = credentials;
    }

    @Nullable
    Epoch epoch() {
        return epoch;
    }

    /** When the slot's data began, and the time if scripts may ask for it. */
    static long[] ask(Commands redis, RedisParts parts, int slot) {
        Object reply = SCRIPT.run(
                redis, parts.names().of("_epoch:", slot), parts.clock().now());
        return ((List<?>) requireNonNull(reply))
                .stream().map(Connection::text).mapToLong(Long::parseLong).toArray();
    }

    /** Does what is due. It blocks, so only one runs at a time. */
    void run() {
        long now = System.nanoTime();
        try {
            if (now - nextBeatAt >= 0 || batcher.pipeline().isLate()) {
                beat();
                if (beats++ % BEATS_PER_INFO == 0 && !infoDenied) {
                    checkEvictions();
                }
            }
            if (now - nextCredentialsAt >= 0) {
                nextCredentialsAt = now + CREDENTIALS_NANOS;
                renewCredentials();
            }
        } catch (RuntimeException failure) {
            // The connection judges Redis by itself, and anything else is tried again.
        }
    }

    boolean isDue() {
        long now = System.nanoTime();
        CallPipeline pipeline = batcher.pipeline();
        return now - nextBeatAt >= 0 || now - nextCredentialsAt >= 0 || (pipeline.isLate() && pipeline.calls() == 0);
    }

    void beat() {
        nextBeatAt = System.nanoTime() + parts.heartbeat().toNanos();
        int slot = node.homeSlot();
        long sentAt = System.nanoTime();
        long[] reply = ask(this::call, parts, slot);
        parts.clock().refusedInScripts(reply[1] == 0);
        if (reply[1] == 0) {
            sentAt = System.nanoTime();
            List<?> time = (List<?>) requireNonNull(call(slot, Connection.command(Protocol.Command.TIME)));
            reply[1] = Long.parseLong(Connection.text(time.get(0))) * RatePeriod.SECOND
                    + Long.parseLong(Connection.text(time.get(1)));
        }
        parts.clock().set(reply[1], System.nanoTime() - sentAt);
        Epoch before = epoch;
        epoch = new Epoch(slot, reply[0]);
        // A restart would have broken the connection.
        if (before != null && before.slot == slot && before.began != reply[0]) {
            parts.recovery().flushed(node.slots());
        }
    }

    private void checkEvictions() {
        try {
            Matcher count =
                    EVICTED.matcher(Connection.text(call(0, Connection.command(Protocol.Command.INFO, "stats"))));
            long total = count.find() ? Long.parseLong(count.group(1)) : 0;
            if (total > evicted) {
                parts.evictions().raise(total - evicted);
            }
            evicted = total;
        } catch (JedisDataException denied) {
            infoDenied = true;
        }
    }

    private void renewCredentials() {
        RedisTarget.Credentials current =
                parts.connector().target().credentials().get();
        if (!current.equals(credentials) && !current.password().isEmpty()) {
            call(0, Connector.authentication(current));
            credentials = current;
        }
    }

    private @Nullable Object call(int slot, CommandArguments command) {
        return NodeClient.call(batcher, new Call.Command(true, false), command);
    }
}
